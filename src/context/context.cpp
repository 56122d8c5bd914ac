#include "context/context.hpp"

#include "context/driver.hpp"
#include "context/lock_order.hpp"
#include "dispatch/calls.hpp"
#include "platform/threads.hpp"
#include "status/codes.hpp"

namespace hitch::device {
namespace {

constinit thread_local std::uint32_t holds_of_thread = 0;

bool leaves_nothing_to_release(cuhitch_status status) {
  if (domain_of(status) == CUHITCH_DOMAIN_DRIVER) {
    return has_ended_all_work(static_cast<CUresult>(code_of(status)));
  }
  return status == CUHITCH_ERROR_FORKED || status == CUHITCH_ERROR_EXITING ||
         status == CUHITCH_ERROR_CONTEXT_LOST;
}

// A teardown may fail and end nothing, so a new hold waits for its outcome. But the teardown may be
// waiting for an earlier hold of this very thread.
[[gnu::cold, gnu::noinline]] void hold_after_teardown(ContextRecord& record) {
  const std::uint32_t barrier =
      holds_of_thread != 0 ? ContextRecord::closed : ContextRecord::draining;
  for (std::uint32_t holds = --record.holds;; holds = record.holds) {
    if ((holds & barrier) != 0) {
      platform::pause();
    } else if (record.holds.compare_exchange_strong(holds, holds + 1)) {
      return;
    }
  }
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
  if (record.holds++ >= ContextRecord::draining) [[unlikely]] {
    hold_after_teardown(record);
  }
  ++holds_of_thread;
  if (record.epoch != context.epoch) return {};
  return hold;
}

[[gnu::hot]] void ContextHold::end() noexcept {
  --holds_of_thread;
  record_->holds.fetch_sub(1, std::memory_order_release);
}

Result<ContextHold> ContextHold::take(const Context& context) {
  OrderedMutex::check_hold();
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
  CUcontext current = nullptr;
  unsigned long long id = 0;
  // Asking for the id with no context current is an error, which tools would report.
  if (hold && HITCH_RAW(cuCtxGetCurrent, &current) == CUDA_SUCCESS && current == context.native() &&
      HITCH_RAW(cuCtxGetId, nullptr, &id) == CUDA_SUCCESS && id == context.id) [[likely]] {
    return hold;
  }
  return {};
}

Result<ContextScope> ContextScope::enter(const Context& context) {
  return enter_any(context, true);
}

Result<ContextScope> ContextScope::enter_whole(const Context& context) {
  return enter_any(context, false);
}

Result<ContextScope> ContextScope::enter_any(const Context& context, bool keeps_green) {
  HITCH_LET(hold, ContextHold::take(context));
  CUcontext current = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &current));
  if (current == context.native()) return ContextScope(context, std::move(hold), Entry::as_found);
  if (keeps_green && context.record->is_primary && device_if_green(current) == context.device) {
    return ContextScope(context, std::move(hold), Entry::green);
  }
  HITCH_TRY(HITCH_DRIVER(cuCtxPushCurrent, context.native()));
  return ContextScope(context, std::move(hold), Entry::pushed);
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

// `work` may wait for a reset, so it cannot run under a hold.
Result<> as_thread_of(std::int32_t device, const std::function<Result<>()>& work) {
  CUcontext native = nullptr;
  {
    HITCH_LET(scope, ContextScope::enter_on(device));
    HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &native));
  }
  HITCH_TRY(HITCH_DRIVER(cuCtxPushCurrent, native));
  const auto pop = [](CUcontext popped) { static_cast<void>(HITCH_RAW(cuCtxPopCurrent, &popped)); };
  const std::unique_ptr<std::remove_pointer_t<CUcontext>, decltype(pop)> pushed(native, pop);
  return work();
}

Result<> ContextObject::release() {
  Result<> released = [&]() -> Result<> {
    const auto scope = ContextScope::enter_whole(context_);
    if (!scope) return scope.failure();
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
