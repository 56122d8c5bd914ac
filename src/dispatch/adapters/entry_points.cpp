// Asking for the address of a driver function.
#include "dispatch/adapters/limits.hpp"
#include "dispatch/slots.hpp"

namespace hitch::adapters {
namespace {

constexpr const char* other_prototype =
    "this runtime would give that function with an older prototype than CUDA 13 does; call it by "
    "name, or ask cuGetProcAddress for the version that you want";

// The prototype that cudart asks the driver for is that of its own version.
int runtime_version() {
  return dispatch::version_number(*loader::loaded(Component::runtime));
}

bool has_older_prototype(const char* name) {
  return name != nullptr && dispatch::changes_prototype(name, runtime_version(), 13000);
}

}  // namespace

// From 12.0 on, a name that is not found is a success with a null address.
CUresult get_proc_address(cuda_11_8::cuGetProcAddress_fn* old, const char* name, void** address,
                          int version, cuuint64_t flags, CUdriverProcAddressQueryResult* status) {
  const CUresult code = old(name, address, version, flags);
  if (code != CUDA_SUCCESS && code != CUDA_ERROR_NOT_FOUND) return code;
  if (code == CUDA_ERROR_NOT_FOUND) *address = nullptr;
  if (status != nullptr) {
    *status = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}

cudaError_t get_entry_point(cuda_12_9::cudaGetDriverEntryPoint_fn* old, const char* name,
                            void** address, unsigned long long flags,
                            cudaDriverEntryPointQueryResult* status) {
  if (has_older_prototype(name)) return unsupported<cudaError_t>(other_prototype);
  return old(name, address, flags, status);
}

cudaError_t get_entry_point_without_status(cuda_11_8::cudaGetDriverEntryPoint_fn* old,
                                           const char* name, void** address,
                                           unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* status) {
  if (has_older_prototype(name)) return unsupported<cudaError_t>(other_prototype);
  // The driver is asked first, since cudart 11 would keep a miss as its last error.
  auto found = CU_GET_PROC_ADDRESS_SUCCESS;
  const bool is_missing =
      HITCH_RAW(cuGetProcAddress, name, address, runtime_version(), flags, &found) == 0 &&
      found != CU_GET_PROC_ADDRESS_SUCCESS;
  const cudaError_t code = is_missing ? cudaSuccess : old(name, address, flags);
  if (code == cudaSuccess && status != nullptr) {
    *status = static_cast<cudaDriverEntryPointQueryResult>(found);
  }
  return code;
}

}  // namespace hitch::adapters
