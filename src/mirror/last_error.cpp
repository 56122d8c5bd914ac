#include <cuda_runtime_api.h>

#include "dispatch/runtime_error.hpp"

using hitch::dispatch::Slot;
using hitch::dispatch::with_own_error;

cudaError_t cudaGetLastError() {
  return with_own_error(HITCH_RAW(cudaGetLastError), Slot::cudaGetLastError);
}

cudaError_t cudaPeekAtLastError() {
  return with_own_error(HITCH_RAW(cudaPeekAtLastError), Slot::cudaPeekAtLastError);
}
