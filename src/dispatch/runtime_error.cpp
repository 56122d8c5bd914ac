#include "dispatch/runtime_error.hpp"

#include <cuda_runtime_api.h>

#include <atomic>

#include "loader/libraries.hpp"
#include "mirror/forward.hpp"
#include "dispatch/trace.hpp"

namespace hitch::mirror {
namespace {

constinit thread_local int own_error = 0;
// Programs ask after every launch, and thread-local storage costs a call in a shared library.
constinit std::atomic<int> any_thread_had_one{0};

[[gnu::cold, gnu::noinline]] cudaError_t merge(cudaError_t from_cudart, Slot slot) {
  const auto own = static_cast<cudaError_t>(own_error);
  if (own == cudaSuccess) {
    if (loader::loaded(Component::runtime) == nullptr) report(from_cudart, slot);
  } else if (own != from_cudart) {
    traced(slot, own);
  }
  if (slot == Slot::cudaGetLastError) own_error = 0;
  return own != cudaSuccess ? own : from_cudart;
}

[[gnu::always_inline]] inline cudaError_t with_own(cudaError_t from_cudart, Slot slot) {
  if ((from_cudart | any_thread_had_one.load(std::memory_order_relaxed)) == 0) return cudaSuccess;
  return merge(from_cudart, slot);
}

}  // namespace

void set_own_runtime_error(int code) noexcept {
  own_error = code;
  if (code != 0) any_thread_had_one.store(1, std::memory_order_relaxed);
}

}  // namespace hitch::mirror

using hitch::mirror::Slot;

cudaError_t cudaGetLastError() {
  return hitch::mirror::with_own(HITCH_RAW(cudaGetLastError), Slot::cudaGetLastError);
}

cudaError_t cudaPeekAtLastError() {
  return hitch::mirror::with_own(HITCH_RAW(cudaPeekAtLastError), Slot::cudaPeekAtLastError);
}
