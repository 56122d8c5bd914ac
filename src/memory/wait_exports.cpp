// Waits with a time limit. The driver has none, and polling would be late or burn a processor. So
// after a short spin the driver's own wait runs on another thread, which the caller can leave.
#include <cuhitch/wait.h>

#include <algorithm>
#include <condition_variable>
#include <list>

#include "memory/buffer.hpp"
#include "platform/immortal.hpp"
#include "platform/threads.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"
#include "stream/event.hpp"

namespace hitch::device {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds longest_spin{1};

struct Awaited {
  enum class Kind : std::uint8_t { stream, event, context };

  Kind kind;
  Context context;
  void* native = nullptr;

  bool operator==(const Awaited&) const = default;

  // Of a context, only the streams that cuhitch knows can be asked. A failure counts as the end.
  [[nodiscard]] bool seems_done() const {
    if (kind == Kind::context) return OpenLedger(context)->timeline.seems_idle();
    const CUresult code = kind == Kind::stream
                              ? HITCH_RAW(cuStreamQuery, static_cast<CUstream>(native))
                              : HITCH_RAW(cuEventQuery, static_cast<CUevent>(native));
    return code != CUDA_ERROR_NOT_READY;
  }

  [[nodiscard]] Result<> wait() const {
    if (kind == Kind::context) return collect(context, Effort::synchronize);
    if (kind == Kind::event) return HITCH_DRIVER(cuEventSynchronize, static_cast<CUevent>(native));
    return synchronize(context, static_cast<CUstream>(native));
  }
};

// What other threads are waiting for. Nothing else is done under this lock.
struct Waits {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Awaited> list;
};

void wait_for_another(std::list<Awaited>::iterator awaited, Lease<Object> lease) {
  // The caller's own wait, which comes next, reports every failure.
  guard_release([&]() -> Result<> {
    HITCH_LET(scope, ContextScope::enter(awaited->context));
    return awaited->wait();
  });
  lease = {};
  auto& waits = platform::immortal<Waits>();
  const std::scoped_lock lock(waits.mutex);
  waits.list.erase(awaited);
  waits.changed.notify_all();
}

bool wait_elsewhere(const Awaited& awaited, Lease<Object> lease, Clock::time_point deadline) {
  auto& waits = platform::immortal<Waits>();
  std::unique_lock lock(waits.mutex);
  const auto is_over = [&] { return std::ranges::find(waits.list, awaited) == waits.list.end(); };
  if (is_over()) {
    const auto entry = waits.list.insert(waits.list.end(), awaited);
    try {
      std::thread(wait_for_another, entry, std::move(lease)).detach();
    } catch (const std::exception&) {
      waits.list.erase(entry);
    }
  }
  return waits.changed.wait_until(lock, deadline, is_over);
}

bool ends_in_time(const ContextScope& scope, const Awaited& awaited, Lease<Object> lease,
                  std::chrono::milliseconds limit) {
  const Clock::time_point start = Clock::now();
  const bool is_of_this_thread =
      awaited.native == CU_STREAM_PER_THREAD || (scope.is_green() && !lease);
  do {
    const auto waited = Clock::now() - start;
    if (waited >= limit) return false;
    if (waited < longest_spin) continue;
    if (!is_of_this_thread) return wait_elsewhere(awaited, std::move(lease), start + limit);
    platform::pause();
  } while (!awaited.seems_done());
  return true;
}

// The lease is on what `native` belongs to, if anything.
Result<> wait_for(const ContextScope& scope, const Awaited& awaited, Lease<Object> lease,
                  std::uint32_t milliseconds, std::int32_t* done) {
  const std::chrono::milliseconds limit(milliseconds);
  if (!awaited.seems_done() && !ends_in_time(scope, awaited, std::move(lease), limit)) return {};
  HITCH_TRY(awaited.wait());
  *done = 1;
  return {};
}

Result<> wait_for_handle(std::uint64_t handle, std::uint32_t milliseconds, std::int32_t* done) {
  using Kind = Awaited::Kind;
  if (handles::kind_of(handle) == HandleKind::event) {
    HITCH_LET(event, lease<Event>(handle));
    HITCH_LET(scope, event->enter());
    return wait_for(scope, {Kind::event, scope.context(), event->native}, event.share(),
                    milliseconds, done);
  }
  if (handles::kind_of(handle) == HandleKind::buffer) {
    HITCH_LET(use, lease_buffer(handle));
    HITCH_LET(scope, use.buffer->enter());
    return wait_for(scope, {Kind::stream, scope.context()}, {}, milliseconds, done);
  }
  HITCH_LET(stream, enter_stream(handle));
  return wait_for(stream.scope, {Kind::stream, stream.scope.context(), stream.native()},
                  handle != 0 ? stream.use.stream.share() : Lease<Object>(), milliseconds, done);
}

}  // namespace
}  // namespace hitch::device

cuhitch_status cuhitch_wait_for(uint64_t handle, uint32_t milliseconds, int32_t* done) {
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(done, "done"));
    return hitch::device::wait_for_handle(handle, milliseconds, done);
  });
}

cuhitch_status cuhitch_wait_for_device(int32_t device, uint32_t milliseconds, int32_t* done) {
  using hitch::device::Awaited;
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(done, "done"));
    HITCH_LET(scope, hitch::device::ContextScope::enter_on(device));
    return hitch::device::wait_for(scope, {Awaited::Kind::context, scope.context()}, {},
                                   milliseconds, done);
  });
}
