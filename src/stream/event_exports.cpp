#include <cuhitch/event.h>
#include <cuhitch/stream.h>

#include "dispatch/calls.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"
#include "stream/event.hpp"
#include "stream/stream.hpp"

using hitch::clear_output;
using hitch::fail;
using hitch::guard;
using hitch::lease;
using hitch::Result;
using hitch::device::Context;
using hitch::device::Event;

namespace {

Result<> require_timing(const Event& event, const char* name) {
  if (event.has_timing) return {};
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the ", name,
              " event has no timing; create it without CUHITCH_EVENT_DISABLE_TIMING");
}

Result<> measure(const Event& start, const Event& end, float* milliseconds) {
  HITCH_TRY(require_timing(start, "start"));
  HITCH_TRY(require_timing(end, "end"));
  if (start.context() != end.context()) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                "the events belong to different contexts; make both with the same one current");
  }
  const CUresult code = HITCH_RAW(cuEventElapsedTime, milliseconds, start.native, end.native);
  if (code == CUDA_ERROR_NOT_READY) {
    const bool has_started = HITCH_RAW(cuEventQuery, start.native) == CUDA_SUCCESS;
    return fail(CUHITCH_ERROR_INVALID_STATE, "the ", has_started ? "end" : "start",
                " event is not yet done; wait for it with cuhitch_event_synchronize");
  }
  if (code == CUDA_ERROR_INVALID_HANDLE && !(start.was_recorded && end.was_recorded)) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the ", start.was_recorded ? "end" : "start",
                " event is not recorded; record it with cuhitch_event_record");
  }
  return hitch::dispatch::check_driver("cuEventElapsedTime", code);
}

Result<> queue_wait(const Event& event, cuhitch_stream stream, const Context* fallback) {
  HITCH_LET(entered, hitch::device::enter_stream(stream, fallback));
  const auto hold = entered.scope.also_hold(event.context());
  if (!hold) return hold.failure();
  if (event.may_be_captured) prepare_for_capture(entered.use);
  if (auto* lane = queue_of(entered).lane) lane->count_work();
  return HITCH_DRIVER(cuStreamWaitEvent, entered.native(), event.native, 0);
}

}  // namespace

cuhitch_status cuhitch_event_create(uint32_t flags, cuhitch_event* event) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(event, "event"));
    HITCH_TRY(
        hitch::require_known_flags(flags, CUHITCH_EVENT_BLOCKING | CUHITCH_EVENT_DISABLE_TIMING));
    HITCH_LET(scope, hitch::device::ContextScope::enter_current());
    auto made = std::make_unique<Event>(scope.context());
    made->has_timing = (flags & CUHITCH_EVENT_DISABLE_TIMING) == 0;
    HITCH_TRY(HITCH_DRIVER(cuEventCreate, &made->native, flags));
    return hitch::publish(std::move(made), event);
  });
}

cuhitch_status cuhitch_event_destroy(cuhitch_event event) {
  return hitch::guard_release([&] { return hitch::destroy<Event>(event); });
}

cuhitch_status cuhitch_event_get_native(cuhitch_event event, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    HITCH_LET(held, lease<Event>(event));
    HITCH_TRY(hitch::device::ContextHold::take(held->context()));
    held->may_be_captured = true;
    *native = held->native;
    return {};
  });
}

cuhitch_status cuhitch_event_record(cuhitch_event event, cuhitch_stream stream) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Event>(event));
    HITCH_LET(scope, held->enter());
    HITCH_LET(use, hitch::device::use_stream(scope, stream));
    if (use.stream && use.stream->may_be_captured() && !held->may_be_captured) {
      HITCH_LET(capturing, hitch::device::is_capturing(use.native()));
      if (capturing) held->may_be_captured = true;
    }
    HITCH_TRY(HITCH_DRIVER(cuEventRecord, held->native, use.native()));
    if (auto* lane = queue_of(scope, use).lane) lane->count_work();
    held->was_recorded.store(true, std::memory_order_relaxed);
    return {};
  });
}

cuhitch_status cuhitch_event_query(cuhitch_event event, int32_t* done) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(done, "done"));
    HITCH_LET(held, lease<Event>(event));
    const auto scope = held->enter();
    if (!scope) return scope.failure();
    return hitch::device::write_progress("cuEventQuery", HITCH_RAW(cuEventQuery, held->native),
                                         done);
  });
}

cuhitch_status cuhitch_event_synchronize(cuhitch_event event) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Event>(event));
    const auto scope = held->enter();
    if (!scope) return scope.failure();
    return HITCH_DRIVER(cuEventSynchronize, held->native);
  });
}

cuhitch_status cuhitch_event_elapsed_time(cuhitch_event start, cuhitch_event end,
                                          float* milliseconds) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(milliseconds, "milliseconds"));
    HITCH_LET(first, lease<Event>(start));
    HITCH_LET(last, lease<Event>(end));
    HITCH_LET(scope, first->enter());
    HITCH_TRY(scope.also_hold(last->context()));
    return measure(*first, *last, milliseconds);
  });
}

cuhitch_status cuhitch_stream_wait_event(cuhitch_stream stream, cuhitch_event event) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Event>(event));
    HITCH_TRY(queue_wait(*held, stream, &held->context()));
    if (stream != 0) return {};
    // Later work on stream 0 may go to the event's context or to the thread's.
    CUcontext current = nullptr;
    HITCH_TRY(HITCH_DRIVER(cuCtxGetCurrent, &current));
    if (current == nullptr || current == held->context().native()) return {};
    return queue_wait(*held, 0, nullptr);
  });
}
