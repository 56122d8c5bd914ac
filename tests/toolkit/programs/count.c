#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>

int main(void) {
  int count = 0;
  int version = 0;
  const int failed = cuDriverGetVersion(&version) != CUDA_SUCCESS;
  printf("%d %d %s\n", CUDART_VERSION, failed, cudaGetErrorName(cudaGetDeviceCount(&count)));
  return 0;
}
