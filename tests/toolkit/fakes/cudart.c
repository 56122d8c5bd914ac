/* A cudart with the layouts of the headers that it is built against. */
#include <cuda_runtime_api.h>
#include <string.h>

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* properties, int device) {
  memset(properties, 0, sizeof *properties);
  properties->multiProcessorCount = 132 + device;
  properties->reservedSharedMemPerBlock = 1024;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device) {
  *value = attribute == cudaDevAttrClockRate ? 1980 + device : 0;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes* attributes,
                                     const void* address) {
  memset(attributes, 0x11, sizeof *attributes);
  attributes->hostPointer = (void*)address;
  return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void* address, size_t size, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location) {
  const int is_right = address == NULL && size == 8 && advice == cudaMemAdviseSetAccessedBy &&
                       location.type == cudaMemLocationTypeDevice && location.id == 3;
  return is_right ? cudaSuccess : cudaErrorInvalidValue;
}
