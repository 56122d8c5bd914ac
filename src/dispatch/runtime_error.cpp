#include "dispatch/runtime_error.hpp"

#include "dispatch/failure.hpp"
#include "dispatch/trace.hpp"
#include "loader/libraries.hpp"

namespace hitch::dispatch {
namespace {

constinit thread_local int own_error = 0;

}  // namespace

constinit std::atomic<int> any_thread_had_own_error{0};

void set_own_runtime_error(int code) noexcept {
  own_error = code;
  if (code != 0) any_thread_had_own_error.store(1, std::memory_order_relaxed);
}

cudaError_t merge_own_error(cudaError_t from_cudart, Slot slot) {
  const auto own = static_cast<cudaError_t>(own_error);
  if (own == cudaSuccess) {
    if (loader::loaded(Component::runtime) == nullptr) report(from_cudart, slot);
  } else if (own != from_cudart) {
    traced(slot, own);
  }
  if (slot == Slot::cudaGetLastError) own_error = 0;
  return own != cudaSuccess ? own : from_cudart;
}

}  // namespace hitch::dispatch
