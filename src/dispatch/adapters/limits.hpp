// What the adapters share. Most serve the runtime and the driver with one template, since the two
// agree in the numbers of their codes and constants, and in the names of their members.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstring>
#include <type_traits>

#include "api/adapters.hpp"
#include "dispatch/binding.hpp"
#include "dispatch/refusal.hpp"

namespace hitch::adapters {

// For an argument that CUDA 13 takes and the loaded version cannot.
template <class Code>
Code unsupported(const char* reason) {
  return dispatch::refuse(static_cast<Code>(CUDA_ERROR_NOT_SUPPORTED), reason);
}

// For an argument that CUDA 13 refuses too.
template <class Code>
Code invalid(const char* reason) {
  return dispatch::refuse(static_cast<Code>(CUDA_ERROR_INVALID_VALUE), reason);
}

// Whether the library whose codes these are is older than a CUDA_VERSION.
template <class Code>
bool is_before(int version) {
  const bool is_driver = std::is_same_v<Code, CUresult>;
  return dispatch::usable_version(
             *loader::loaded(is_driver ? Component::driver : Component::runtime)) < version;
}

// An older library fills only the members that it knows. The others must read as zero.
template <class Output>
Output* cleared(Output* output) {
  if (output != nullptr) std::memset(static_cast<void*>(output), 0, sizeof *output);
  return output;
}

}  // namespace hitch::adapters
