#include "device/context.hpp"

#include <algorithm>
#include <array>

#include "device/context_registry.hpp"
#include "device/driver.hpp"
#include "dispatch/calls.hpp"
#include "status/codes.hpp"

namespace hitch::device {
namespace {

// After one of these the driver refuses every call in the context, frees too.
constexpr std::array final_codes{
    CUDA_ERROR_DEINITIALIZED,
    CUDA_ERROR_ECC_UNCORRECTABLE,
    CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUDA_ERROR_CONTAINED,
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_CONTEXT_IS_DESTROYED,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_LAUNCH_FAILED,
    CUDA_ERROR_TENSOR_MEMORY_LEAK,
    CUDA_ERROR_EXTERNAL_DEVICE,
    CUDA_ERROR_MPS_CLIENT_TERMINATED,
};

bool leaves_nothing_to_release(cuhitch_status status) {
  return status == CUHITCH_ERROR_FORKED || status == CUHITCH_ERROR_EXITING ||
         status == CUHITCH_ERROR_CONTEXT_LOST ||
         std::ranges::any_of(final_codes, [&](CUresult code) {
           return status == make_status(CUHITCH_DOMAIN_DRIVER, static_cast<std::int32_t>(code));
         });
}

[[gnu::cold]] Failure lost(const Context& context) {
  return fail(CUHITCH_ERROR_CONTEXT_LOST, "the object's context on device ", context.device,
              " was reset or destroyed after the object was made; destroy it and make a new one");
}

// A reset between the finding and the entering only means that there is a newer context to find.
template <class Find>
Result<ContextScope> enter_found(const Find& find) {
  while (true) {
    HITCH_LET(context, find());
    auto scope = ContextScope::enter(context);
    if (scope || scope.failure().status() != CUHITCH_ERROR_CONTEXT_LOST) return scope;
  }
}

Result<Context> thread_context() {
  CUcontext current = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &current));
  if (current != nullptr) return context_at(current);
  HITCH_LET(primary, primary_context(0));
  HITCH_TRY(HITCH_DRIVER(cuCtxSetCurrent, primary.native()));
  return primary;
}

}  // namespace

ContextHold ContextHold::take_unprobed(const Context& context) noexcept {
  ContextRecord& record = *context.record;
  // The first look keeps calls that are bound to fail from holding up a reset.
  if (record.epoch.load(std::memory_order_relaxed) != context.epoch) return {};
  ContextHold hold;
  hold.record_ = &record;
  ++record.holds;
  if (record.epoch != context.epoch) return {};
  return hold;
}

Result<ContextHold> ContextHold::take(const Context& context) {
  HITCH_TRY(initialise());
  ContextHold hold = take_unprobed(context);
  if (hold.record_ == nullptr) return lost(context);

  // Another library's cudart resets without telling.
  std::uint64_t id = 0;
  const CUresult code = probe_context(context.native(), id);
  if (code == CUDA_SUCCESS && id == context.id) [[likely]] {
    return hold;
  }
  if (code != CUDA_SUCCESS && !is_gone(code)) return dispatch::driver_failure("cuCtxGetId", code);
  mark_lost(context);
  return lost(context);
}

[[gnu::hot, gnu::flatten]] ContextHold ContextHold::take_if_current(
    const Context& context) noexcept {
  if (context.id == 0 || driver_state.load(std::memory_order_acquire) != DriverState::ready)
      [[unlikely]] {
    return {};
  }
  ContextHold hold = take_unprobed(context);
  unsigned long long id = 0;
  if (hold && HITCH_RAW(cuCtxGetId, nullptr, &id) == CUDA_SUCCESS && id == context.id) [[likely]] {
    return hold;
  }
  return {};
}

// Usually one call shows both that the context lives and that it is current.
[[gnu::flatten]] Result<ContextScope> ContextScope::enter(const Context& context) {
  if (context.id != 0 && driver_state.load(std::memory_order_acquire) == DriverState::ready) {
    ContextHold hold = ContextHold::take_unprobed(context);
    unsigned long long id = 0;
    const CUresult code =
        hold.record_ != nullptr ? HITCH_RAW(cuCtxGetId, nullptr, &id) : CUDA_SUCCESS;
    if (code == CUDA_SUCCESS && id == context.id) [[likely]] {
      return ContextScope(context, std::move(hold), false);
    }
    if (code != CUDA_SUCCESS && code != CUDA_ERROR_INVALID_VALUE && !is_gone(code)) {
      return dispatch::driver_failure("cuCtxGetId", code);
    }
  }
  return enter_any(context);
}

Result<ContextScope> ContextScope::enter_any(const Context& context) {
  HITCH_LET(hold, ContextHold::take(context));
  CUcontext current = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &current));
  const bool must_push = current != context.native();
  if (must_push) HITCH_TRY(HITCH_DRIVER(cuCtxPushCurrent, context.native()));
  return ContextScope(context, std::move(hold), must_push);
}

Result<ContextScope> ContextScope::enter_current() {
  HITCH_TRY(initialise());
  return enter_found(thread_context);
}

Result<ContextScope> ContextScope::enter_primary(std::int32_t device) {
  HITCH_TRY(require_device(device));
  return enter_found([&] { return primary_context(device); });
}

Result<ContextScope> ContextScope::enter_on(std::int32_t device) {
  HITCH_TRY(require_device(device));
  CUcontext current = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &current));
  if (current == nullptr) return enter_primary(device);
  HITCH_LET(own_device, device_of_current(current));
  return own_device == device ? enter_native(current) : enter_primary(device);
}

Result<ContextScope> ContextScope::enter_native(CUcontext native) {
  HITCH_TRY(initialise());
  return enter_found([&] { return context_at(native); });
}

void ContextScope::pop() noexcept {
  CUcontext popped = nullptr;
  static_cast<void>(HITCH_RAW(cuCtxPopCurrent, &popped));
}

RelaxedCapture::RelaxedCapture()
    : is_swapped_(HITCH_RAW(cuThreadExchangeStreamCaptureMode, &other_) == CUDA_SUCCESS) {}

RelaxedCapture::~RelaxedCapture() {
  if (is_swapped_) static_cast<void>(HITCH_RAW(cuThreadExchangeStreamCaptureMode, &other_));
}

Result<> ContextObject::release() {
  Result<> released = [&]() -> Result<> {
    const auto scope = enter();
    if (!scope) return scope.failure();
    const RelaxedCapture relaxed;
    return release_native();
  }();
  if (released) return released;
  if (driver_state == DriverState::ready) release_orphan();
  return leaves_nothing_to_release(released.failure().status()) ? Result<>() : released;
}

// A free waits for the whole context, and is allowed during a capture.
Result<> wait_for_queued_work() {
  CUdeviceptr device = 0;
  if (HITCH_RAW(cuMemAlloc, &device, 1) == CUDA_SUCCESS) return HITCH_DRIVER(cuMemFree, device);
  // Finalizers tend to run just when the device is full.
  void* host = nullptr;
  if (HITCH_RAW(cuMemHostAlloc, &host, 1, 0) == CUDA_SUCCESS) {
    return HITCH_DRIVER(cuMemFreeHost, host);
  }
  // A spoiled capture is better than memory that is never given back.
  return HITCH_DRIVER(cuCtxSynchronize);
}

}  // namespace hitch::device
