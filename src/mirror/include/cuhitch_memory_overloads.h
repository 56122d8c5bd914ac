/* The C++ overloads of cuda_runtime.h that deal with memory. They take pointers of any type. */
#ifndef CUHITCH_MEMORY_OVERLOADS_H
#define CUHITCH_MEMORY_OVERLOADS_H

#include "cuda_runtime_api.h"

/* The element may be const, which only a C-style cast or this pair of casts takes away. */
template <class T>
void** cuhitch_untyped(T* const* pointers) {
  return static_cast<void**>(const_cast<void*>(static_cast<const void*>(pointers)));
}

template <class T>
cudaError_t cudaMalloc(T** address, size_t size) {
  return cudaMalloc(cuhitch_untyped(address), size);
}

template <class T>
cudaError_t cudaMallocManaged(T** address, size_t size, unsigned int flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(cuhitch_untyped(address), size, flags);
}

template <class T>
cudaError_t cudaMallocPitch(T** address, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch(cuhitch_untyped(address), pitch, width, height);
}

template <class T>
cudaError_t cudaHostAlloc(T** address, size_t size, unsigned int flags) {
  return cudaHostAlloc(cuhitch_untyped(address), size, flags);
}

template <class T>
cudaError_t cudaMallocHost(T** address, size_t size, unsigned int flags = 0) {
  return cudaHostAlloc(address, size, flags);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** address, void* host, unsigned int flags) {
  return cudaHostGetDevicePointer(cuhitch_untyped(address), host, flags);
}

template <class T>
cudaError_t cudaMallocFromPoolAsync(T** address, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return cudaMallocFromPoolAsync(cuhitch_untyped(address), size, pool, stream);
}

template <class T>
cudaError_t cudaMallocAsync(T** address, size_t size, cudaStream_t stream) {
  return cudaMallocAsync(cuhitch_untyped(address), size, stream);
}

template <class T>
cudaError_t cudaMallocAsync(T** address, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(address, size, pool, stream);
}

template <class T>
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, T* address, size_t size = 0,
                                     unsigned int flags = cudaMemAttachSingle) {
  return cudaStreamAttachMemAsync(stream, (void*)address, size, flags);
}

template <class Destination, class Source>
cudaError_t cudaMemcpyAsync(Destination destination, Source source, size_t size,
                            cudaMemcpyAttributes* attributes, cudaStream_t stream) {
  return cudaMemcpyWithAttributesAsync((void*)destination, (const void*)source, size, attributes,
                                       stream);
}

/* A batch has a list of settings and the index at which each begins, or one setting for all. */
#if CUHITCH_MIRROR_SOURCE < 13000

template <class T, class U>
cudaError_t cudaMemcpyBatchAsync(T** destinations, U** sources, size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* settings, size_t* starts,
                                 size_t setting_count, size_t* failed, cudaStream_t stream) {
  return cudaMemcpyBatchAsync(cuhitch_untyped(destinations), cuhitch_untyped(sources), sizes, count,
                              settings, starts, setting_count, failed, stream);
}

template <class T, class U>
cudaError_t cudaMemcpyBatchAsync(T** destinations, U** sources, size_t* sizes, size_t count,
                                 cudaMemcpyAttributes setting, size_t* failed,
                                 cudaStream_t stream) {
  size_t start = 0;
  return cudaMemcpyBatchAsync(destinations, sources, sizes, count, &setting, &start, 1, failed,
                              stream);
}

template <class T>
cudaError_t cudaMemAdvise(T* address, size_t size, cudaMemoryAdvise advice, cudaMemLocation place) {
  return cudaMemAdvise_v2((const void*)address, size, advice, place);
}

template <class T>
cudaError_t cudaMemPrefetchAsync(T* address, size_t size, cudaMemLocation place, unsigned int flags,
                                 cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync_v2((const void*)address, size, place, flags, stream);
}

#else

template <class T, class U>
cudaError_t cudaMemcpyBatchAsync(T* const* destinations, U* const* sources, const size_t* sizes,
                                 size_t count, cudaMemcpyAttributes* settings, size_t* starts,
                                 size_t setting_count, cudaStream_t stream) {
  void* const* to = cuhitch_untyped(destinations);
  const void* const* from = cuhitch_untyped(sources);
  return cudaMemcpyBatchAsync(to, from, sizes, count, settings, starts, setting_count, stream);
}

template <class T, class U>
cudaError_t cudaMemcpyBatchAsync(T* const* destinations, U* const* sources, const size_t* sizes,
                                 size_t count, cudaMemcpyAttributes setting, cudaStream_t stream) {
  size_t start = 0;
  return cudaMemcpyBatchAsync(destinations, sources, sizes, count, &setting, &start, 1, stream);
}

#endif

#define CUHITCH_PREFETCH_OVERLOADS(function)                                                      \
  template <class T>                                                                              \
  cudaError_t function(T** addresses, size_t* sizes, size_t count, cudaMemLocation* places,       \
                       size_t* starts, size_t place_count, unsigned long long flags,              \
                       cudaStream_t stream) {                                                     \
    return function(cuhitch_untyped(addresses), sizes, count, places, starts, place_count, flags, \
                    stream);                                                                      \
  }                                                                                               \
  template <class T>                                                                              \
  cudaError_t function(T** addresses, size_t* sizes, size_t count, cudaMemLocation place,         \
                       unsigned long long flags, cudaStream_t stream) {                           \
    size_t start = 0;                                                                             \
    return function(addresses, sizes, count, &place, &start, 1, flags, stream);                   \
  }

CUHITCH_PREFETCH_OVERLOADS(cudaMemPrefetchBatchAsync)
CUHITCH_PREFETCH_OVERLOADS(cudaMemDiscardAndPrefetchBatchAsync)

#endif
