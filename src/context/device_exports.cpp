#include <cuhitch/device.h>

#include <bit>

#include "context/context.hpp"
#include "context/device_info.hpp"
#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::clear_output;
using hitch::fail;
using hitch::guard;
using hitch::Result;
using hitch::write_struct;
using hitch::device::ContextScope;
using hitch::device::current_device;
using hitch::device::device_count;
using hitch::device::require_device;

namespace {

constexpr std::uint32_t schedule_flags = CUHITCH_DEVICE_SCHEDULE_SPIN |
                                         CUHITCH_DEVICE_SCHEDULE_YIELD |
                                         CUHITCH_DEVICE_SCHEDULE_BLOCKING_SYNC;
// A primary context can always map host memory, and the driver refuses to be told so.
constexpr std::uint32_t settable_flags = schedule_flags | CUHITCH_DEVICE_LOCAL_MEMORY_RESIZE;
constexpr std::uint32_t device_flags = settable_flags | CUHITCH_DEVICE_MAP_HOST;

// Zeroes the output, and then writes the result of `compute` if it has one.
template <class T, class Compute>
Result<> write_output(T* output, const char* name, const Compute& compute) {
  HITCH_TRY(clear_output(output, name));
  HITCH_LET(value, compute());
  *output = value;
  return {};
}

Result<std::uint32_t> primary_flags(std::int32_t device) {
  HITCH_TRY(require_device(device));
  unsigned flags = 0;
  int is_active = 0;
  HITCH_TRY(HITCH_DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active));
  return flags;
}

Result<hitch::device::Context> primary_to_use(std::int32_t device) {
  HITCH_LET(scope, ContextScope::enter_primary(device));
  return scope.context();
}

Result<std::int32_t> can_access_peer(std::int32_t device, std::int32_t peer) {
  HITCH_TRY(require_device(device));
  HITCH_TRY(require_device(peer));
  int possible = 0;
  if (device != peer) HITCH_TRY(HITCH_DRIVER(cuDeviceCanAccessPeer, &possible, device, peer));
  return possible;
}

Result<> set_peer_access(std::int32_t device, std::int32_t peer, bool enabled) {
  HITCH_LET(possible, can_access_peer(device, peer));
  if (possible == 0 && !enabled) return {};
  if (possible == 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "device ", device, " cannot have device ", peer,
                " as a peer; ask cuhitch_device_can_access_peer first, and copy if it says no");
  }
  HITCH_LET(other, primary_to_use(peer));
  HITCH_LET(scope, ContextScope::enter_primary(device));
  const auto hold = scope.also_hold(other);
  if (!hold) return hold.failure();
  const CUresult code = enabled ? HITCH_RAW(cuCtxEnablePeerAccess, other.native(), 0)
                                : HITCH_RAW(cuCtxDisablePeerAccess, other.native());
  if (code == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
      code == CUDA_ERROR_PEER_ACCESS_NOT_ENABLED) {
    return {};
  }
  return hitch::dispatch::check_driver(enabled ? "cuCtxEnablePeerAccess" : "cuCtxDisablePeerAccess",
                                       code);
}

bool has_faulted(const hitch::device::Context& context) {
  const auto scope = ContextScope::enter_whole(context);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return scope && hitch::dispatch::is_fault(HITCH_RAW(cuStreamIsCapturing, nullptr, &status));
}

Result<> reset_primary_context(std::int32_t device) {
  using hitch::device::Teardown;
  HITCH_TRY(require_device(device));
  const auto before = hitch::device::living_primary(device);
  if (before && before->record->host_loans != 0) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "device ", device,
                " cannot be reset while the host has a view of its pinned or managed memory, such "
                "as a NumPy array, which would then crash the process; let go of those first");
  }
  const bool was_faulty = before && has_faulted(*before);
  const Teardown teardown{Teardown::Kind::primary_reset, device, nullptr};
  before_teardown(teardown);
  const CUresult code = HITCH_RAW(cuDevicePrimaryCtxReset, device);
  after_teardown(teardown, code == CUDA_SUCCESS);
  HITCH_TRY(hitch::dispatch::check_driver("cuDevicePrimaryCtxReset", code));
  if (!was_faulty) return {};
  const auto again = hitch::device::primary_context(device);
  if (again) return {};
  return fail(again.failure().status(), "the reset did not help: ", again.failure().message());
}

}  // namespace

cuhitch_status cuhitch_device_is_available(int32_t* available) {
  return guard(__func__, [&] {
    return write_output(available, "available",
                        []() -> Result<std::int32_t> { return hitch::device::is_available(); });
  });
}

cuhitch_status cuhitch_device_count(int32_t* count) {
  return guard(__func__, [&] { return write_output(count, "count", device_count); });
}

cuhitch_status cuhitch_device_get_current(int32_t* device) {
  return guard(__func__, [&] { return write_output(device, "device", current_device); });
}

cuhitch_status cuhitch_device_set_current(int32_t device) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(context, primary_to_use(device));
    return HITCH_DRIVER(cuCtxSetCurrent, context.native());
  });
}

cuhitch_status cuhitch_device_get_context(int32_t device, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    HITCH_LET(scope, ContextScope::enter_on(device));
    return HITCH_DRIVER(cuCtxGetCurrent, reinterpret_cast<CUcontext*>(native));
  });
}

cuhitch_status cuhitch_device_get_info(int32_t device, cuhitch_device_info* info) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(write_struct(info, {}, "info"));
    HITCH_LET(found, hitch::device::describe_device(device));
    return write_struct(info, found, "info");
  });
}

cuhitch_status cuhitch_device_get_attribute(int32_t device, int32_t attribute, int32_t* value) {
  return guard(__func__, [&] {
    return write_output(value, "value",
                        [&] { return hitch::device::device_attribute(device, attribute); });
  });
}

cuhitch_status cuhitch_device_get_flags(int32_t device, uint32_t* flags) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(flags, "flags"));
    HITCH_LET(all, primary_flags(device));
    *flags = (all & settable_flags) | CUHITCH_DEVICE_MAP_HOST;
    return {};
  });
}

cuhitch_status cuhitch_device_set_flags(int32_t device, uint32_t flags) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::require_known_flags(flags, device_flags));
    if (std::popcount(flags & schedule_flags) > 1) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the flags ", hitch::TextPart::hex(flags),
                  " hold several CUHITCH_DEVICE_SCHEDULE_ values; choose one");
    }
    // Another library may have set flags that cuhitch has no name for.
    HITCH_LET(before, primary_flags(device));
    return HITCH_DRIVER(cuDevicePrimaryCtxSetFlags, device,
                        (before & ~device_flags) | (flags & settable_flags));
  });
}

cuhitch_status cuhitch_device_reset(int32_t device) {
  return guard(__func__, [&] { return reset_primary_context(device); });
}

cuhitch_status cuhitch_device_can_access_peer(int32_t device, int32_t peer, int32_t* possible) {
  return guard(__func__, [&] {
    return write_output(possible, "possible", [&] { return can_access_peer(device, peer); });
  });
}

cuhitch_status cuhitch_device_set_peer_access(int32_t device, int32_t peer, int32_t enabled) {
  return guard(__func__, [&] { return set_peer_access(device, peer, enabled != 0); });
}
