// cudart keeps a last error of its own, but never hears of the failures that cuhitch makes.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>

#include "dispatch/slots.hpp"

namespace hitch::dispatch {

// What cudaGetLastError gives next on this thread; 0 leaves the answer to cudart.
void set_own_runtime_error(int code) noexcept;

// Programs ask after every launch, and thread-local storage costs a call in a shared library.
#ifdef __ELF__
[[gnu::visibility("hidden")]]
#endif
extern constinit std::atomic<int> any_thread_had_own_error;

[[gnu::cold, gnu::noinline]] cudaError_t merge_own_error(cudaError_t from_cudart, Slot slot);

// The result of cudaGetLastError or cudaPeekAtLastError, given cudart's.
[[gnu::always_inline]] inline cudaError_t with_own_error(cudaError_t from_cudart, Slot slot) {
  if ((from_cudart | any_thread_had_own_error.load(std::memory_order_relaxed)) == 0)
    return cudaSuccess;
  return merge_own_error(from_cudart, slot);
}

}  // namespace hitch::dispatch
