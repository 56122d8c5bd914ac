/* Calls in the forms of CUDA 11 and 12, as C or C++. Prints what reached the recording fakes. */
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime.h>
#include <cuhitch/library.h>
#include <stdio.h>
#include <string.h>

static void show(int code) {
  printf("%d", code);
  for (int library = CUHITCH_LIBRARY_DRIVER; library <= CUHITCH_LIBRARY_RUNTIME; ++library) {
    const char* (*take)(void) = NULL;
    void* address = NULL;
    cuhitch_library_get_symbol(library, "fake_take_calls", &address);
    memcpy((void*)&take, (const void*)&address, sizeof address);
    const char* calls = take();
    printf("%s%s", *calls ? " " : "", calls);
  }
  printf("\n");
}

int main(void) {
  CUcontext context = NULL;
  void* function = NULL;
  const void* memory = (const void*)16;
  show(cuCtxCreate(&context, 4, 1));
  show(cuCtxCreate_v2(&context, 4, 1));
  show(cudaMemAdvise(memory, 8, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
  show(cudaMemPrefetchAsync(memory, 8, 1, (cudaStream_t)5));
  show(cuMemPrefetchAsync(16, 8, CU_DEVICE_CPU, (CUstream)5));
  show(cuGetProcAddress("cuNone", &function, 11030, 0));
#ifdef CUHITCH_SOURCE_VERSION
  const PFN_cuMemAdvise advise = cuMemAdvise;
  struct cudaDeviceProp properties;
  show(advise(16, 8, CU_MEM_ADVISE_SET_ACCESSED_BY, 1));
  if (cudaGetDeviceProperties(&properties, 1) != cudaSuccess) return 1;
  printf("%d %d %d %d\n", CUDA_VERSION, CUDART_VERSION, properties.clockRate,
         properties.computeMode);
#else
  struct cudaMemLocation place;
  place.type = cudaMemLocationTypeDevice;
  place.id = 1;
  show(cuCtxCreate(&context, NULL, 4, 1));
  show(cudaMemAdvise(memory, 8, cudaMemAdviseSetPreferredLocation, place));
#endif
  return 0;
}
