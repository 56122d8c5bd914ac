#include <cuda_runtime.h>
#include <stdio.h>
int main(void) {
  int version = 0;
  cudaError_t error = cudaRuntimeGetVersion(&version);
  printf("%s: runtime %d\n", cudaGetErrorName(error), version);
  return 0;
}
