#include "context/context_registry.hpp"

#include <mutex>

#include "context/driver.hpp"
#include "context/lock_order.hpp"
#include "dispatch/calls.hpp"
#include "platform/immortal.hpp"
#include "platform/threads.hpp"

namespace hitch::device {
namespace {

constexpr std::int32_t first_version_with_ids = 12000;
constexpr std::int32_t first_version_with_green_contexts = 12040;

// Read without the lock, and only ever added to.
constinit std::atomic<ContextRecord*> records{nullptr};

// A forked child never gets this far, so the lock need not survive a fork.
struct Registry {
  // Held while a context is opened, and for the whole of a teardown.
  OrderedMutex mutex{LockRank::registry};
  // What the teardown under way has closed.
  std::optional<Context> closed;
};

constinit thread_local bool is_tearing_down = false;

Registry& registry() {
  return platform::immortal<Registry>();
}

template <class Test>
ContextRecord* find_record(const Test& test) {
  ContextRecord* record = records.load(std::memory_order_acquire);
  while (record != nullptr && !test(*record)) record = record->next;
  return record;
}

bool is_open(const ContextRecord& record) {
  return record.epoch % 2 == 1;
}

ContextRecord* record_at(CUcontext native) {
  return find_record([&](const ContextRecord& record) { return record.native == native; });
}

ContextRecord* primary_record(std::int32_t device) {
  return find_record(
      [&](const ContextRecord& record) { return record.is_primary && record.device == device; });
}

// The fields may be of a later life than the epoch, but then no hold on the result succeeds.
std::optional<Context> living(ContextRecord* record) {
  if (record == nullptr) return std::nullopt;
  const std::uint32_t epoch = record->epoch;
  if (epoch % 2 == 0) return std::nullopt;
  return Context{record, record->id, epoch, record->device};
}

Result<Context> open_record(CUcontext native, std::int32_t device, bool is_primary) {
  std::uint64_t id = 0;
  HITCH_TRY(dispatch::check_driver("cuCtxGetId", probe_context(native, id)));
  ContextRecord* record = record_at(native);
  if (record == nullptr) {
    record = new ContextRecord{.native = native, .next = records};
    records = record;
  }
  if (const auto context = living(record)) return *context;
  record->id = id;
  record->device = device;
  record->is_primary = is_primary;
  return Context{record, id, ++record->epoch, device};
}

// The reference is never given back: like cudart, cuhitch keeps the context until a reset.
Result<Context> open_primary(std::int32_t device) {
  if (const auto context = living(primary_record(device))) return *context;
  CUcontext native = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuDevicePrimaryCtxRetain, &native, device));
  auto context = open_record(native, device, true);
  if (!context) static_cast<void>(HITCH_RAW(cuDevicePrimaryCtxRelease, device));
  return context;
}

Failure destroyed_context() {
  return fail(CUHITCH_ERROR_CONTEXT_LOST,
              "the thread's current context was destroyed; choose another, for example with "
              "cuhitch_device_set_current");
}

Result<std::int32_t> device_of(CUcontext native) {
  HITCH_TRY(HITCH_DRIVER(cuCtxPushCurrent, native));
  auto device = device_of_current(native);
  static_cast<void>(HITCH_RAW(cuCtxPopCurrent, &native));
  return device;
}

// Of the current context. A driver that lacks the function has no green contexts.
Result<bool> is_current_green() {
  if (driver_version() < first_version_with_green_contexts) return false;
  CUgreenCtx green = nullptr;
  Result<> asked = HITCH_DRIVER(cuStreamGetGreenCtx, nullptr, &green);
  if (asked || asked.failure().status() == CUHITCH_ERROR_FUNCTION_NOT_FOUND)
    return green != nullptr;
  return std::move(asked).failure();
}

Result<bool> is_green(CUcontext native) {
  HITCH_TRY(HITCH_DRIVER(cuCtxPushCurrent, native));
  Result<bool> answer = is_current_green();
  static_cast<void>(HITCH_RAW(cuCtxPopCurrent, &native));
  return answer;
}

// The driver tells whether a context is the primary one only by handing that one out.
Result<bool> is_primary(CUcontext native, std::int32_t device) {
  CUcontext primary = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuDevicePrimaryCtxRetain, &primary, device));
  if (primary == native) return true;
  HITCH_TRY(HITCH_DRIVER(cuDevicePrimaryCtxRelease, device));
  return false;
}

// A context that another library made. It may be a primary one that is not active: cudart 11 makes
// one current before it creates it, and every cudart leaves one current after a reset.
Result<Context> adopt(CUcontext native, bool was_known) {
  std::uint64_t id = 0;
  const CUresult code = probe_context(native, id);
  if (!is_gone(code)) HITCH_TRY(dispatch::check_driver("cuCtxGetId", code));
  if (is_gone(code) && was_known) return destroyed_context();
  HITCH_LET(device, device_of(native));
  if (!is_gone(code)) {
    HITCH_LET(is_part_of_primary, is_green(native));
    if (is_part_of_primary) return open_primary(device);
  }
  unsigned flags = 0;
  int is_active = 0;
  HITCH_TRY(HITCH_DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active));
  if (is_active != 0 || is_gone(code)) {
    HITCH_LET(is_retained_primary, is_primary(native, device));
    if (is_retained_primary) return open_record(native, device, true);
  }
  if (is_gone(code)) return destroyed_context();
  return open_record(native, device, false);
}

ContextRecord* record_ended_by(const Teardown& teardown) {
  if (teardown.kind == Teardown::Kind::context_destroy) return record_at(teardown.context);
  if (teardown.kind != Teardown::Kind::runtime_reset) return primary_record(teardown.device);
  CUcontext current = nullptr;
  static_cast<void>(HITCH_RAW(cuCtxGetCurrent, &current));
  if (current == nullptr) return primary_record(0);
  // With another context current, cudart resets nothing but its own state.
  ContextRecord* record = record_at(current);
  return record != nullptr && record->is_primary ? record : nullptr;
}

bool has_outlived(const Context& context, bool succeeded) {
  // Without an id, a context that lives on cannot be told from one that was made anew.
  if (succeeded && (!context.record->is_primary || context.id == 0)) return false;
  unsigned flags = 0;
  int is_active = 1;
  if (context.record->is_primary) {
    static_cast<void>(HITCH_RAW(cuDevicePrimaryCtxGetState, context.device, &flags, &is_active));
  }
  std::uint64_t id = 0;
  return is_active != 0 && probe_context(context.native(), id) == CUDA_SUCCESS && id == context.id;
}

}  // namespace

CUresult probe_context(CUcontext native, std::uint64_t& id) {
  if (driver_version() < first_version_with_ids) [[unlikely]] {
    unsigned version = 0;
    return HITCH_RAW(cuCtxGetApiVersion, native, &version);
  }
  unsigned long long answer = 0;
  const CUresult code = HITCH_RAW(cuCtxGetId, native, &answer);
  id = answer;
  return code;
}

void mark_lost(const Context& context) {
  std::uint32_t epoch = context.epoch;
  context.record->epoch.compare_exchange_strong(epoch, epoch + 1);
}

bool has_ended_all_work(CUresult code) {
  return code == CUDA_ERROR_DEINITIALIZED || code == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
         dispatch::is_fault(code);
}

std::optional<std::int32_t> device_if_green(CUcontext current) {
  if (current == nullptr) return {};
  const ContextRecord* record = record_at(current);
  if (record != nullptr && (record->is_primary || is_open(*record))) return {};
  const Result<bool> green = is_current_green();
  CUdevice device = 0;
  if (!green || !*green || HITCH_RAW(cuCtxGetDevice, &device) != CUDA_SUCCESS) return {};
  return device;
}

Result<Context> primary_context(std::int32_t device) {
  if (const auto context = living(primary_record(device))) return *context;
  const std::scoped_lock lock(registry().mutex);
  return open_primary(device);
}

Result<Context> context_at(CUcontext native) {
  if (const auto context = living(record_at(native))) return *context;
  const std::scoped_lock lock(registry().mutex);
  ContextRecord* record = record_at(native);
  if (const auto context = living(record)) return *context;
  if (record != nullptr && record->is_primary) return open_primary(record->device);
  return adopt(native, record != nullptr);
}

std::optional<Context> any_context_on(std::int32_t device) {
  // Any other may be private to a library that is about to destroy it.
  if (const auto primary = living(primary_record(device))) return primary;
  return living(find_record(
      [&](const ContextRecord& record) { return is_open(record) && record.device == device; }));
}

Result<std::int32_t> device_of_current(CUcontext current) {
  const ContextRecord* record = record_at(current);
  if (record != nullptr && record->is_primary) return record->device.load();
  CUdevice device = 0;
  const CUresult code = HITCH_RAW(cuCtxGetDevice, &device);
  if (!is_gone(code)) {
    HITCH_TRY(dispatch::check_driver("cuCtxGetDevice", code));
    return device;
  }
  HITCH_LET(count, device_count());
  if (count == 1) return 0;
  return destroyed_context();
}

Result<std::int32_t> current_device() {
  HITCH_TRY(initialise());
  CUcontext current = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &current));
  return current != nullptr ? device_of_current(current) : 0;
}

Result<std::int32_t> current_compute_capability() {
  HITCH_LET(device, current_device());
  return compute_capability(device);
}

std::optional<Context> living_primary(std::int32_t device) {
  return living(primary_record(device));
}

void before_teardown(const Teardown& teardown) noexcept {
  // cuhitch has a reference of its own, so a matched release ends nothing and need not wait.
  if (driver_state != DriverState::ready || teardown.kind == Teardown::Kind::primary_release) {
    return;
  }
  registry().mutex.lock();
  is_tearing_down = true;
  ContextRecord* record = record_ended_by(teardown);
  registry().closed = living(record);
  if (!registry().closed) return;
  record->holds |= ContextRecord::draining;
  for (std::uint32_t drained = ContextRecord::draining;
       !record->holds.compare_exchange_strong(drained, drained | ContextRecord::closed);
       drained = ContextRecord::draining) {
    platform::pause();
  }
}

void after_teardown(const Teardown& teardown, bool succeeded) noexcept {
  if (teardown.kind == Teardown::Kind::primary_release && driver_state == DriverState::ready) {
    const auto context = living(primary_record(teardown.device));
    std::uint64_t id = 0;
    if (context && is_gone(probe_context(context->native(), id))) mark_lost(*context);
  }
  if (!std::exchange(is_tearing_down, false)) return;
  if (const auto& closed = registry().closed) {
    if (!has_outlived(*closed, succeeded)) mark_lost(*closed);
    closed->record->holds &= ~(ContextRecord::draining | ContextRecord::closed);
  }
  registry().mutex.unlock();
}

}  // namespace hitch::device
