// Asking for the address of a driver function.
#include "dispatch/adapters/limits.hpp"
#include "dispatch/slots.hpp"

namespace hitch::adapters {
namespace {

constexpr const char* other_prototype =
    "this runtime would give that function with an older prototype than the headers do; call it by "
    "name, or ask cuGetProcAddress for the version that you want";

// The prototype that cudart asks the driver for is that of its own version.
int runtime_version() {
  return dispatch::version_number(*loader::loaded(Component::runtime));
}

bool has_older_prototype(const char* name) {
  return name != nullptr && dispatch::changes_prototype(name, runtime_version(), CUDA_VERSION);
}

// A driver refuses a version above its own, though most functions are the same in both. Asks at the
// driver's version where that gives the same prototype.
template <class Ask>
CUresult ask_within_reach(const char* name, void** address, int version,
                          CUdriverProcAddressQueryResult* status, const Ask& ask) {
  const int reach = dispatch::version_number(*loader::loaded(Component::driver));
  if (version <= reach || version > CUDA_VERSION || name == nullptr) return ask(version);
  const CUresult code = ask(reach);
  if (code == CUDA_SUCCESS && dispatch::changes_prototype(name, reach, version)) {
    *address = nullptr;
    if (status != nullptr) *status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  }
  return code;
}

}  // namespace

CUresult get_proc_address(cuda_13_4::cuGetProcAddress_v2_fn* old, const char* name, void** address,
                          int version, cuuint64_t flags, CUdriverProcAddressQueryResult* status) {
  return ask_within_reach(name, address, version, status,
                          [&](int asked) { return old(name, address, asked, flags, status); });
}

// From 12.0 on, a name that is not found is a success with a null address.
CUresult get_proc_address_without_status(cuda_11_8::cuGetProcAddress_fn* old, const char* name,
                                         void** address, int version, cuuint64_t flags,
                                         CUdriverProcAddressQueryResult* status) {
  return ask_within_reach(name, address, version, status, [&](int asked) {
    const CUresult code = old(name, address, asked, flags);
    if (code != CUDA_SUCCESS && code != CUDA_ERROR_NOT_FOUND) return code;
    if (code == CUDA_ERROR_NOT_FOUND) *address = nullptr;
    if (status != nullptr) {
      *status = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    }
    return CUDA_SUCCESS;
  });
}

// cudart too refuses a version above its own, so the driver is asked. The two share their flags
// and codes. Callers count on the driver being initialised afterwards.
cudaError_t get_entry_point_by_version(const char* name, void** address, unsigned version,
                                       unsigned long long flags,
                                       cudaDriverEntryPointQueryResult* status) {
  using dispatch::Slot;
  const bool is_per_thread =
      dispatch::adapting_slot() == Slot::cudaGetDriverEntryPointByVersion_ptsz;
  if (is_per_thread && flags == cudaEnableDefault) flags = cudaEnablePerThreadDefaultStream;
  int count = 0;
  if (const cudaError_t code = HITCH_RAW(cudaGetDeviceCount, &count)) return code;
  auto found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  const CUresult code =
      HITCH_RAW(cuGetProcAddress, name, address, static_cast<int>(version), flags, &found);
  if (code != CUDA_SUCCESS) {
    return dispatch::refuse(static_cast<cudaError_t>(code),
                            "the driver refuses these arguments, or is older than CUDA 11.3");
  }
  if (status != nullptr) *status = static_cast<cudaDriverEntryPointQueryResult>(found);
  return cudaSuccess;
}

cudaError_t get_entry_point(cuda_13_4::cudaGetDriverEntryPoint_fn* old, const char* name,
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
