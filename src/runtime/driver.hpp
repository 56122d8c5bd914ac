// How the built-in runtime calls the driver. The two give the same numbers to the codes, flags and
// attributes that both have, and their handles are the same objects.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "dispatch/slots.hpp"

namespace hitch::runtime {

// Where a copy or a fill is queued, which the four forms of such a call differ in.
struct Order {
  cudaStream_t stream = nullptr;
  bool is_async = false;
  bool is_per_thread = false;
};

inline CUdeviceptr on_device(const void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

inline CUdeviceptr* on_device(void** output) {
  return reinterpret_cast<CUdeviceptr*>(output);
}

inline CUarray native(cudaArray_const_t array) {
  return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array));
}

}  // namespace hitch::runtime

#define HITCH_CU(function, ...) static_cast<cudaError_t>(HITCH_RAW(function, __VA_ARGS__))

#define HITCH_CU_TRY(call) \
  if (const cudaError_t failed = (call)) return failed

// The twin of a function that takes the thread's own stream as the default one.
#define HITCH_TWIN(function, suffix) HITCH_JOINED(function, suffix)
#define HITCH_JOINED(function, suffix) function##suffix

// Calls the form of a copy or a fill that `order` asks for.
#define HITCH_CU_IN_ORDER(order, blocking, queued, ...)                                            \
  ((order).is_async                                                                                \
       ? ((order).is_per_thread ? HITCH_CU(HITCH_TWIN(queued, _ptsz), __VA_ARGS__, (order).stream) \
                                : HITCH_CU(queued, __VA_ARGS__, (order).stream))                   \
       : ((order).is_per_thread ? HITCH_CU(HITCH_TWIN(blocking, _ptds), __VA_ARGS__)               \
                                : HITCH_CU(blocking, __VA_ARGS__)))
