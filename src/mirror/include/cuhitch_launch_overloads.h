/* The C++ overloads of cuda_runtime.h that deal with kernels, graphs and events. */
#ifndef CUHITCH_LAUNCH_OVERLOADS_H
#define CUHITCH_LAUNCH_OVERLOADS_H

#include <utility>

#include "cuda_runtime_api.h"

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned int flags) {
  return cudaEventCreateWithFlags(event, flags);
}

#if CUHITCH_MIRROR_SOURCE >= 12000
/* The form of CUDA 11. Later releases fill neither the node nor the log. */
inline cudaError_t(cudaGraphInstantiate)(cudaGraphExec_t* executable, cudaGraph_t graph,
                                         cudaGraphNode_t* /*error_node*/, char* /*log*/,
                                         size_t /*log_size*/) {
  return cudaGraphInstantiate(executable, graph, 0);
}
#endif

template <class T>
cudaError_t cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_memory = 0, cudaStream_t stream = nullptr) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared_memory, stream);
}

template <class T>
cudaError_t cudaLaunchCooperativeKernel(T* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_memory = 0, cudaStream_t stream = nullptr) {
  return cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared_memory,
                                     stream);
}

template <class... Values>
cudaError_t cuhitch_launch_with(const cudaLaunchConfig_t* config, const void* kernel,
                                const Values&... values) {
  /* The null keeps the array from being empty. */
  const void* addresses[] = {&values..., nullptr};
  return cudaLaunchKernelExC(config, kernel, const_cast<void**>(addresses));
}

/* Each argument is converted to the type of the kernel's parameter. */
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return cuhitch_launch_with<Parameters...>(config, (const void*)kernel,
                                            std::forward<Arguments>(arguments)...);
}

template <class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, cudaKernel_t kernel,
                               Arguments&&... arguments) {
  return cuhitch_launch_with(config, kernel, arguments...);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T kernel,
                                                                   int block_size,
                                                                   size_t shared_memory,
                                                                   unsigned int flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel,
                                                                block_size, shared_memory, flags);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T kernel, int block_size,
                                                          size_t shared_memory) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      blocks, kernel, block_size, shared_memory, cudaOccupancyDefault);
}

template <class T>
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_memory, T* kernel, int blocks,
                                                      int block_size) {
  return cudaOccupancyAvailableDynamicSMemPerBlock(shared_memory, (const void*)kernel, blocks,
                                                   block_size);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, T* kernel,
                                                 const cudaLaunchConfig_t* config) {
  return cudaOccupancyMaxPotentialClusterSize(size, (const void*)kernel, config);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveClusters(int* count, T* kernel,
                                           const cudaLaunchConfig_t* config) {
  return cudaOccupancyMaxActiveClusters(count, (const void*)kernel, config);
}

struct cuhitch_block_limits {
  int warp;
  int threads;
  int multiprocessors;
};

inline cudaError_t cuhitch_get_block_limits(cuhitch_block_limits* limits, const void* kernel) {
  int device = 0;
  cudaFuncAttributes attributes = {};
  cudaError_t code = cudaGetDevice(&device);
  const auto ask = [&](int* value, cudaDeviceAttr attribute) {
    if (code == cudaSuccess) code = cudaDeviceGetAttribute(value, attribute, device);
  };
  ask(&limits->warp, cudaDevAttrWarpSize);
  ask(&limits->threads, cudaDevAttrMaxThreadsPerBlock);
  ask(&limits->multiprocessors, cudaDevAttrMultiProcessorCount);
  if (code == cudaSuccess) code = cudaFuncGetAttributes(&attributes, kernel);
  if (attributes.maxThreadsPerBlock < limits->threads) {
    limits->threads = attributes.maxThreadsPerBlock;
  }
  return code;
}

/* Finds the largest block that keeps the most threads of a multiprocessor busy. */
template <class SharedMemoryFor, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int* min_grid_size, int* block_size, T kernel, SharedMemoryFor shared_memory_for,
    int block_size_limit = 0, unsigned int flags = 0) {
  const void* const address = (const void*)kernel;
  if (!min_grid_size || !block_size || !address) return cudaErrorInvalidValue;
  cuhitch_block_limits limits = {};
  cudaError_t code = cuhitch_get_block_limits(&limits, address);
  if (code != cudaSuccess) return code;
  if (block_size_limit != 0 && block_size_limit < limits.threads) limits.threads = block_size_limit;
  int best_size = 0;
  int best_blocks = 0;
  for (int size = limits.threads; size > 0; size = (size - 1) / limits.warp * limits.warp) {
    int blocks = 0;
    code = cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, address, size,
                                                                  shared_memory_for(size), flags);
    if (code != cudaSuccess) return code;
    if (size * blocks > best_size * best_blocks) {
      best_size = size;
      best_blocks = blocks;
    }
  }
  *min_grid_size = best_blocks * limits.multiprocessors;
  *block_size = best_size;
  return cudaSuccess;
}

template <class SharedMemoryFor, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* min_grid_size, int* block_size,
                                                           T kernel,
                                                           SharedMemoryFor shared_memory_for,
                                                           int block_size_limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
      min_grid_size, block_size, kernel, shared_memory_for, block_size_limit);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int* min_grid_size, int* block_size,
                                                        T kernel, size_t shared_memory = 0,
                                                        int block_size_limit = 0,
                                                        unsigned int flags = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
      min_grid_size, block_size, kernel, [=](int) { return shared_memory; }, block_size_limit,
      flags);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* min_grid_size, int* block_size, T kernel,
                                               size_t shared_memory = 0, int block_size_limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeWithFlags(min_grid_size, block_size, kernel,
                                                     shared_memory, block_size_limit);
}

#endif
