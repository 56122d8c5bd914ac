/* Calls whose arguments differ in CUDA 13, as CUDA 11 and 12 make them. */
#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.h>
#include <stdio.h>

int dropped_in_13(void*, unsigned, unsigned) __asm__("cudaLaunchCooperativeKernelMultiDevice");

int main(void) {
  struct {
    struct cudaDeviceProp gpu;
    int after_gpu;
    struct cudaPointerAttributes pointer;
    int after_pointer;
  } out = {.after_gpu = 7, .after_pointer = 7};
  const int failed = cudaGetDeviceProperties(&out.gpu, 1) ||
                     cudaPointerGetAttributes(&out.pointer, &out) ||
                     cudaMemAdvise(NULL, 8, cudaMemAdviseSetAccessedBy, 3);
  printf("%d %d %d %zu %d %d %d\n", failed, out.gpu.multiProcessorCount, out.gpu.clockRate,
         out.gpu.reservedSharedMemPerBlock, out.pointer.hostPointer == &out, out.after_gpu,
         out.after_pointer);
  const int code = dropped_in_13(NULL, 0, 0);
  printf("%d %d %s\n", code, cudaGetLastError(), cuhitch_last_error());
  return 0;
}
