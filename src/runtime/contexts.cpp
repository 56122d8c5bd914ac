#include "runtime/contexts.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <utility>

namespace hitch::runtime {
namespace {

constexpr int no_device = -1;
// The driver shows a process far fewer.
constexpr int most_devices = 256;

struct ThreadState {
  // The last context that was found fit for use.
  CUcontext entered = nullptr;
  int device = no_device;
  cudaError_t last_error = cudaSuccess;
};

constinit thread_local ThreadState this_thread;
constinit std::array<std::atomic<CUcontext>, most_devices> primaries{};
constinit std::atomic<bool> has_started{false};

cudaError_t start_driver() {
  if (has_started.load(std::memory_order_acquire)) return cudaSuccess;
  HITCH_CU_TRY(HITCH_CU(cuInit, 0));
  has_started.store(true, std::memory_order_release);
  return cudaSuccess;
}

// Drivers before CUDA 12 have no cuCtxGetId.
bool is_alive(CUcontext context) {
  unsigned version = 0;
  return HITCH_RAW(cuCtxGetApiVersion, context, &version) == CUDA_SUCCESS;
}

// Creates no context to find out. Holds a primary one from now on, since its maker may let it go.
cudaError_t adopt(CUcontext current, bool& is_primary) {
  int device = 0;
  unsigned flags = 0;
  int is_active = 0;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetDevice, &device));
  HITCH_CU_TRY(HITCH_CU(cuDevicePrimaryCtxGetState, device, &flags, &is_active));
  is_primary = false;
  if (is_active == 0 && is_alive(current)) return cudaSuccess;
  CUcontext primary = primaries[device].load(std::memory_order_acquire);
  if (primary == nullptr) {
    HITCH_CU_TRY(HITCH_CU(cuDevicePrimaryCtxRetain, &primary, device));
    HITCH_CU_TRY(HITCH_CU(cuDevicePrimaryCtxRelease, device));
  }
  is_primary = primary == current;
  return is_primary ? primary_context(device, primary) : cudaSuccess;
}

// A thread that chose no device takes the first that no other process holds for itself.
cudaError_t enter_first_available() {
  int count = 0;
  HITCH_CU_TRY(HITCH_CU(cuDeviceGetCount, &count));
  for (int device = 0; device < count; ++device) {
    const cudaError_t code = set_device(device);
    if (code != cudaErrorDevicesUnavailable) return code;
  }
  return cudaErrorDevicesUnavailable;
}

[[gnu::cold, gnu::noinline]] cudaError_t enter_context() {
  HITCH_CU_TRY(start_driver());
  CUcontext current = nullptr;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetCurrent, &current));
  if (current == nullptr) {
    return this_thread.device != no_device ? set_device(this_thread.device)
                                           : enter_first_available();
  }
  bool is_primary = false;
  HITCH_CU_TRY(adopt(current, is_primary));
  if (!is_alive(current)) return cudaErrorDeviceUninitialized;
  this_thread.entered = current;
  return cudaSuccess;
}

[[gnu::cold, gnu::noinline]] cudaError_t retain(int device, CUcontext& context) {
  CUcontext earlier = context;
  CUdevice handle = 0;
  HITCH_CU_TRY(HITCH_CU(cuDeviceGet, &handle, device));
  const cudaError_t code = HITCH_CU(cuDevicePrimaryCtxRetain, &context, handle);
  if (code == cudaErrorMemoryAllocation || code == cudaErrorECCUncorrectable) return code;
  // Another process holds the device, or it has faulted. Drivers have several codes for that.
  if (code != cudaSuccess) return cudaErrorDevicesUnavailable;
  // Another thread took the first reference meanwhile.
  if (!primaries[device].compare_exchange_strong(earlier, context))
    return HITCH_CU(cuDevicePrimaryCtxRelease, device);
  return cudaSuccess;
}

bool are_valid(unsigned flags) {
  return std::popcount(flags & cudaDeviceScheduleMask) <= 1 && (flags & ~cudaDeviceMask) == 0;
}

// Every context maps host memory, and the driver refuses to be told so.
cudaError_t set_flags(int device, unsigned flags) {
  return HITCH_CU(cuDevicePrimaryCtxSetFlags, device, flags & ~cudaDeviceMapHost);
}

}  // namespace

cudaError_t prepare(Needs needs) noexcept {
  if (needs != Needs::context) return needs != Needs::nothing ? start_driver() : cudaSuccess;
  CUcontext current = nullptr;
  if (CUcontext entered = this_thread.entered;
      entered != nullptr && HITCH_RAW(cuCtxGetCurrent, &current) == CUDA_SUCCESS &&
      current == entered && is_alive(current)) [[likely]] {
    return cudaSuccess;
  }
  return enter_context();
}

cudaError_t note_failure(cudaError_t code) noexcept {
  if (code != cudaErrorNotReady) this_thread.last_error = code;
  return code;
}

cudaError_t get_last_error() {
  HITCH_CU_TRY(start_driver());
  return std::exchange(this_thread.last_error, cudaSuccess);
}

cudaError_t peek_at_last_error() {
  HITCH_CU_TRY(start_driver());
  return this_thread.last_error;
}

cudaError_t primary_context(int device, CUcontext& context) {
  if (device < 0 || device >= most_devices) return cudaErrorInvalidDevice;
  context = primaries[device].load(std::memory_order_acquire);
  return context != nullptr && is_alive(context) ? cudaSuccess : retain(device, context);
}

cudaError_t require_primary() {
  CUcontext current = nullptr;
  bool is_primary = false;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetCurrent, &current));
  HITCH_CU_TRY(adopt(current, is_primary));
  return is_primary ? cudaSuccess : cudaErrorIncompatibleDriverContext;
}

cudaError_t get_device(int* device) {
  if (device == nullptr) return cudaErrorInvalidValue;
  CUcontext current = nullptr;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetCurrent, &current));
  if (current != nullptr) return HITCH_CU(cuCtxGetDevice, device);
  *device = this_thread.device != no_device ? this_thread.device : 0;
  return cudaSuccess;
}

cudaError_t set_device(int device) {
  CUcontext primary = nullptr;
  HITCH_CU_TRY(primary_context(device, primary));
  HITCH_CU_TRY(HITCH_CU(cuCtxSetCurrent, primary));
  ThreadState& thread = this_thread;
  thread.entered = primary;
  thread.device = device;
  return cudaSuccess;
}

cudaError_t init_device(int device, unsigned device_flags, unsigned flags) {
  CUcontext primary = nullptr;
  HITCH_CU_TRY(primary_context(device, primary));
  if ((flags & cudaInitDeviceFlagsAreValid) == 0) return cudaSuccess;
  return are_valid(device_flags) ? set_flags(device, device_flags) : cudaErrorInvalidValue;
}

cudaError_t get_device_flags(unsigned* flags) {
  if (flags == nullptr) return cudaErrorInvalidValue;
  CUcontext current = nullptr;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetCurrent, &current));
  if (current != nullptr) return HITCH_CU(cuCtxGetFlags, flags);
  int device = 0;
  int is_active = 0;
  HITCH_CU_TRY(get_device(&device));
  HITCH_CU_TRY(HITCH_CU(cuDevicePrimaryCtxGetState, device, flags, &is_active));
  *flags |= cudaDeviceMapHost;
  return cudaSuccess;
}

cudaError_t set_device_flags(unsigned flags) {
  if (!are_valid(flags)) return cudaErrorInvalidValue;
  int device = 0;
  HITCH_CU_TRY(prepare(Needs::context));
  HITCH_CU_TRY(require_primary());
  HITCH_CU_TRY(get_device(&device));
  return set_flags(device, flags);
}

// A context that the program created is the program's to destroy.
cudaError_t reset_device() {
  CUcontext current = nullptr;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetCurrent, &current));
  if (current == nullptr || !is_alive(current)) return cudaSuccess;
  bool is_primary = false;
  int device = 0;
  HITCH_CU_TRY(adopt(current, is_primary));
  HITCH_CU_TRY(get_device(&device));
  return is_primary ? HITCH_CU(cuDevicePrimaryCtxReset, device) : cudaSuccess;
}

}  // namespace hitch::runtime
