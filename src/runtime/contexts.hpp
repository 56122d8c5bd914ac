// All the state of the built-in runtime: a reference to each primary context that it has used, and
// for each thread a device and a last error.
//
// A call works in the thread's current context, whoever made that current. With none, it takes the
// primary context of the thread's device. Any library may reset a primary context at any time, so
// each call asks the driver whether the context is alive, and creates it again if it is not.
#pragma once

#include <cstdint>

#include "runtime/driver.hpp"

namespace hitch::runtime {

// What must be ready before a function's own work. Each follows cudart, since a context that is
// made for nothing costs the device hundreds of megabytes.
enum class Needs : std::uint8_t {
  nothing,
  driver,
  // Only if the driver misses one, as it does for a default stream.
  context_if_asked,
  context,
};

cudaError_t prepare(Needs needs) noexcept;

// Makes a failure the thread's last error.
[[gnu::cold]] cudaError_t note_failure(cudaError_t code) noexcept;

inline cudaError_t noted(cudaError_t code) noexcept {
  return code == cudaSuccess ? code : note_failure(code);
}

cudaError_t get_last_error();
cudaError_t peek_at_last_error();

// Creates it if need be, and does not make it current.
cudaError_t primary_context(int device, CUcontext& context);

// Fails unless the current context is a primary one.
cudaError_t require_primary();

cudaError_t get_device(int* device);
cudaError_t set_device(int device);
cudaError_t init_device(int device, unsigned device_flags, unsigned flags);
cudaError_t get_device_flags(unsigned* flags);
cudaError_t set_device_flags(unsigned flags);
cudaError_t reset_device();

}  // namespace hitch::runtime
