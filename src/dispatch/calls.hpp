// How the layers below call the driver: through the mirror's slots and adapters, by the names and
// prototypes of CUDA 13, without touching the thread's last error.
#pragma once

#include <cuda.h>

#include "dispatch/slots.hpp"
#include "status/result.hpp"

namespace hitch::dispatch {

// The failure for a code that `function` returned. An absent driver or function becomes
// CUHITCH_ERROR_LIBRARY_NOT_FOUND or CUHITCH_ERROR_FUNCTION_NOT_FOUND, and says what would have it.
[[gnu::cold, gnu::noinline]] Failure driver_failure(const char* function, CUresult code);

// True for the codes of a fault, after which the driver refuses every call in the context.
bool is_fault(CUresult code);

inline Result<> check_driver(const char* function, CUresult code) {
  if (code != CUDA_SUCCESS) return driver_failure(function, code);
  return {};
}

}  // namespace hitch::dispatch

// HITCH_DRIVER(cuMemAlloc, &address, size) gives a Result<>.
#define HITCH_DRIVER(function, ...) \
  ::hitch::dispatch::check_driver(#function, HITCH_RAW(function, __VA_ARGS__))
