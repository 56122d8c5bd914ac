// Prints "right" on a GPU. Between them, its calls take every kind of adapter for a later cudart.
#include <cuda.h>
#include <cuhitch/cuhitch.h>

#include <cstdio>
#include <cstdlib>

#define MUST(condition) \
  if (!(condition)) std::printf("not %s: %s\n", #condition, cuhitch_last_error()), std::exit(0)

__constant__ float factor = 1;

__global__ void scale(float* x, cudaTextureObject_t texture) {
  x[threadIdx.x] = factor * tex1Dfetch<float>(texture, 0);
}

int main() {
  int units = 0;
  MUST(cudaDeviceSynchronize() == cudaSuccess);
  cudaDeviceProp gpu;
  MUST(!cudaGetDeviceProperties(&gpu, 0) && gpu.warpSize == 32);
  MUST(!cuDeviceGetAttribute(&units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  MUST(gpu.multiProcessorCount == units);

  float *x, *source, values[2] = {3, 5};
  MUST(!cudaMalloc(&x, 4096) && !cudaMalloc(&source, 4096));
  MUST(!cudaMemcpy(source, values, 4, cudaMemcpyHostToDevice));
  MUST(!cudaMemcpyToSymbol(factor, values + 1, 4));
  cudaPointerAttributes pointer;
  MUST(!cudaPointerGetAttributes(&pointer, x) && pointer.devicePointer == x);
  cudaFuncAttributes function;
  MUST(!cudaFuncGetAttributes(&function, scale) && function.maxThreadsPerBlock == 1024);

  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {source, cudaCreateChannelDesc<float>(), 4096};
  const cudaTextureDesc reading = {};
  cudaTextureObject_t texture;
  MUST(!cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
  scale<<<1, 4096>>>(x, texture);
  MUST(cudaGetLastError() != cudaSuccess);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCaptureStatus status;
  MUST(!cudaStreamCreate(&stream) && !cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  scale<<<1, 32, 0, stream>>>(x, texture);
  MUST(!cudaStreamGetCaptureInfo(stream, &status, nullptr) &&
       status == cudaStreamCaptureStatusActive);
  MUST(!cudaStreamEndCapture(stream, &graph));
#if CUDART_VERSION < 12000
  MUST(!cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
#else
  MUST(!cudaGraphInstantiate(&executable, graph, 0));
#endif
  MUST(!cudaGraphLaunch(executable, stream) && !cudaStreamSynchronize(stream));
  MUST(!cudaMemcpy(values, x + 31, 4, cudaMemcpyDeviceToHost) && values[0] == 15);
  std::puts("right");
}
