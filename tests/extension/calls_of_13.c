/* A program written for CUDA 13, with one call of what the made-up CUDA 14 adds. */
#include <cuda_runtime_api.h>
#include <cuhitch/status.h>
#include <stdio.h>

/* Only the mirror of a tree that has gained that release declares it. */
#ifndef cudaGetAnswer
cudaError_t cudaGetAnswer(int* answer);
#endif

int main(void) {
  size_t available = 0;
  size_t total = 0;
  int answer = 0;
  cudaError_t code = cudaMemGetInfo(&available, &total);
  printf("%d: %zu of %zu\n", (int)code, available, total);
  code = cudaGetAnswer(&answer);
  printf("%d: %d\n", (int)code, answer);
  code = cudaDeviceSynchronize();
  printf("%s: %s\n", cudaGetErrorName(code), cuhitch_last_error());
  return 0;
}
