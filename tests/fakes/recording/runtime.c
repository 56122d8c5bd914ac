#include <cuda_runtime_api.h>

#include "device_members.h"

#define API(name) cuda##name
#define OLD_INSTANTIATE cudaGraphInstantiate
#if FAKE_VERSION < 13000
#define ADD_NODE_WITH_EDGES cudaGraphAddNode_v2
#else
#define ADD_NODE_WITH_EDGES cudaGraphAddNode
#endif
typedef cudaError_t Code;
typedef enum cudaStreamCaptureStatus Status;
typedef unsigned long long Id;
typedef enum cudaGraphExecUpdateResult Outcome;
typedef struct cudaGraphEdgeData_st Edge;
typedef struct cudaGraphNodeParams Node;
typedef struct cudaMemAllocNodeParams Allocation;
#include "graphs.h"

Code cudaRuntimeGetVersion(int* version) {
  *version = FAKE_VERSION;
  return 0;
}

Code cudaGetDeviceCount(int* count) {
  *count = 2;
  return RECORD(0);
}

/* The value tells which attribute of which device was asked for. */
Code cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device) {
  *value = (1000 * device) + (int)attribute;
  return 0;
}

Code cudaGetLastError(void) {
  return 0;
}

Code cudaPeekAtLastError(void) {
  return 0;
}

Code cudaFuncGetAttributes(struct cudaFuncAttributes* attributes, const void* function) {
  FILL(attributes);
  return RECORD(ID(function));
}

Code cudaPointerGetAttributes(struct cudaPointerAttributes* attributes, const void* address) {
  FILL(attributes);
  return RECORD(ID(address));
}

#if FAKE_VERSION < 13000
#if FAKE_VERSION < 12000
#define GET_PROPERTIES cudaGetDeviceProperties
#else
#define GET_PROPERTIES cudaGetDeviceProperties_v2
#endif

Code GET_PROPERTIES(struct cudaDeviceProp* properties, int device) {
  int mark = 0;
  if (properties == NULL) return cudaErrorInvalidValue;
  if (device > 1) return cudaErrorInvalidDevice;
  memset(properties, 0xee, sizeof *properties);
#define MARK(member) memset(&properties->member, ++mark, sizeof properties->member);
  FOR_EACH_DEVICE_MEMBER(MARK)
  return RECORD(device);
}

Code cudaChooseDevice(int* device, const struct cudaDeviceProp* wanted) {
  *device = 1;
  return RECORD(wanted->major, wanted->multiProcessorCount, wanted->l2CacheSize, wanted->clockRate);
}

Code cudaMemAdvise(const void* address, size_t size, enum cudaMemoryAdvise advice, int device) {
  return RECORD(ID(address), size, advice, device);
}

Code cudaMemPrefetchAsync(const void* address, size_t size, int device, Stream stream) {
  return RECORD(ID(address), size, device, ID(stream));
}

Code cudaMemPrefetchAsync_ptsz(const void* address, size_t size, int device, Stream stream) {
  return RECORD(ID(address), size, device, ID(stream));
}

Code cudaCreateTextureObject(cudaTextureObject_t* made, const struct cudaResourceDesc* resource,
                             const struct cudaTextureDesc* texture,
                             const struct cudaResourceViewDesc* view) {
  *made = 3;
  return RECORD(resource->resType, texture->readMode, ID(view));
}

Code cudaCreateSurfaceObject(cudaSurfaceObject_t* made, const struct cudaResourceDesc* resource) {
  *made = 4;
  return RECORD(resource->resType);
}

Code cudaGetTextureObjectTextureDesc(struct cudaTextureDesc* texture, cudaTextureObject_t object) {
  memset(texture, 1, offsetof(struct cudaTextureDesc, disableTrilinearOptimization) + sizeof(int));
  return RECORD(object);
}

Code cudaGetTextureObjectResourceDesc(struct cudaResourceDesc* resource,
                                      cudaTextureObject_t object) {
  FILL(resource);
  return RECORD(object);
}

Code cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc* resource,
                                      cudaSurfaceObject_t object) {
  FILL(resource);
  return RECORD(object);
}

Code cudaGetTextureObjectResourceViewDesc(struct cudaResourceViewDesc* view,
                                          cudaTextureObject_t object) {
  FILL(view);
  return RECORD(object);
}
#endif

#if FAKE_VERSION == 11000
Code cudaSignalExternalSemaphoresAsync(const cudaExternalSemaphore_t* semaphores,
                                       const struct cudaExternalSemaphoreSignalParams_v1* params,
                                       unsigned count, Stream stream) {
  return RECORD(ID(*semaphores), params->params.keyedMutex.key, params->flags, count, ID(stream));
}

Code cudaWaitExternalSemaphoresAsync(const cudaExternalSemaphore_t* semaphores,
                                     const struct cudaExternalSemaphoreWaitParams_v1* params,
                                     unsigned count, Stream stream) {
  return RECORD(ID(*semaphores), params->params.keyedMutex.timeoutMs, params->flags, count,
                ID(stream));
}
#else
Code cudaMemPoolCreate(cudaMemPool_t* pool, const struct cudaMemPoolProps* properties) {
  *pool = (cudaMemPool_t)6;
  return RECORD(properties->location.id);
}
#endif

#if FAKE_VERSION == 11080
Code cudaCreateTextureObject_v2(cudaTextureObject_t* made, const struct cudaResourceDesc* resource,
                                const struct cudaTextureDesc_v2* texture,
                                const struct cudaResourceViewDesc* view) {
  *made = 3;
  return RECORD(resource->resType, texture->seamlessCubemap, ID(view));
}

Code cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags) {
  *address = (void*)8;
  return RECORD(strlen(name), flags);
}
#endif

#if FAKE_VERSION >= 12020 && FAKE_VERSION < 13000
Code cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags,
                             enum cudaDriverEntryPointQueryResult* status) {
  *address = (void*)8;
  *status = cudaDriverEntryPointSuccess;
  return RECORD(strlen(name), flags);
}

Code cudaMemAdvise_v2(const void* address, size_t size, enum cudaMemoryAdvise advice,
                      struct cudaMemLocation location) {
  return RECORD(ID(address), size, advice, location.type, location.id);
}
#endif

#if FAKE_VERSION == 12090
Code cudaMemcpyBatchAsync(void** to, void** from, size_t* sizes, size_t count,
                          struct cudaMemcpyAttributes* attributes, size_t* indexes,
                          size_t attribute_count, size_t* failed, Stream stream) {
  *failed = SIZE_MAX;
  return RECORD(ID(*to), ID(*from), *sizes, count, attributes->flags, *indexes, attribute_count,
                ID(stream));
}

Code cudaMemcpy3DBatchAsync(size_t count, struct cudaMemcpy3DBatchOp* copies, size_t* failed,
                            unsigned long long flags, Stream stream) {
  *failed = SIZE_MAX;
  return RECORD(count, copies->flags, flags, ID(stream));
}
#endif

#if FAKE_VERSION >= 13010
Code cudaDevSmResourceSplit(cudaDevResource* shares, unsigned count, const cudaDevResource* whole,
                            cudaDevResource* rest, unsigned flags,
                            cudaDevSmResourceGroupParams* groups) {
  return RECORD(ID(shares), count, ID(whole), ID(rest), flags, groups->smCount);
}
#endif
