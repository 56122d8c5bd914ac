/* A program for CUDA 12 that has never heard of cuhitch. It uses the CPU if it has no GPU. */
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdio.h>

static int dot_on_gpu(const float* x, int count, float* result) {
  const size_t size = (size_t)count * sizeof *x;
  cublasHandle_t blas = NULL;
  void* device_x = NULL;
  const int failed = cublasCreate(&blas) || cudaMalloc(&device_x, size) ||
                     cudaMemcpy(device_x, x, size, cudaMemcpyHostToDevice) ||
                     cublasSdot(blas, count, device_x, 1, device_x, 1, result);
  cudaFree(device_x);
  if (blas) cublasDestroy(blas);
  return !failed;
}

int main(void) {
  const float x[] = {1, 2, 3, 4};
  float result = 0;
  struct cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) == cudaSuccess && dot_on_gpu(x, 4, &result)) {
    printf("%g on a GPU at %d MHz\n", result, gpu.clockRate / 1000);
    return 0;
  }
  for (int i = 0; i < 4; ++i) result += x[i] * x[i];
  printf("%g on the CPU\n", result);
  return 0;
}
