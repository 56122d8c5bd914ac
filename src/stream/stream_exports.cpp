#include <cuhitch/stream.h>

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "lifetime/garbage.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"
#include "stream/stream.hpp"

using hitch::clear_output;
using hitch::guard;
using hitch::publish;
using hitch::Result;
using hitch::write_struct;
using hitch::device::ContextScope;
using hitch::device::enter_stream;
using hitch::device::is_capturing;
using hitch::device::Stream;
using hitch::device::StreamScope;

namespace {

Result<ContextScope> enter_context_of(CUstream native) {
  // These stand for a stream of whichever context is current.
  if (native == nullptr || native == CU_STREAM_LEGACY || native == CU_STREAM_PER_THREAD) {
    return ContextScope::enter_current();
  }
  // No object lies in the first page; a number there is a slip such as a device's index.
  if (const auto number = reinterpret_cast<std::uintptr_t>(native); number < 4096) {
    return hitch::fail(CUHITCH_ERROR_INVALID_ARGUMENT, number,
                       " is not a native stream; pass a cudaStream_t or CUstream");
  }
  HITCH_TRY(hitch::device::initialise());
  CUcontext context = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuStreamGetCtx, native, &context));
  return ContextScope::enter_native(context);
}

bool is_legacy_stream(CUstream native) {
  return native == nullptr || native == CU_STREAM_LEGACY;
}

bool waits_by_itself(const StreamScope& waiting, const StreamScope& awaited) {
  if (waiting.scope.context() != awaited.scope.context()) return false;
  if (!is_legacy_stream(awaited.native())) return waiting.native() == awaited.native();
  const auto& stream = waiting.use.stream;
  return is_legacy_stream(waiting.native()) ||
         (stream->is_owned && (stream->flags & CUHITCH_STREAM_NON_BLOCKING) == 0);
}

// With the awaited stream's context current.
Result<bool> must_wait(const StreamScope& waiting, CUstream awaited) {
  HITCH_LET(is_awaited_recorded, is_capturing(awaited));
  if (is_awaited_recorded) return !is_legacy_stream(waiting.native()) && !is_legacy_stream(awaited);
  HITCH_LET(is_waiting_recorded, is_capturing(waiting.native()));
  const hitch::device::RelaxedCapture relaxed;
  return !is_waiting_recorded && HITCH_RAW(cuStreamQuery, awaited) != CUDA_SUCCESS;
}

Result<> wait_for_stream(cuhitch_stream stream, cuhitch_stream other) {
  if (stream == 0 && other == 0) return hitch::device::initialise();
  HITCH_LET(first, enter_stream(stream != 0 ? stream : other));
  HITCH_LET(second, enter_stream(stream != 0 ? other : 0, &first.scope.context()));
  const StreamScope& waiting = stream != 0 ? first : second;
  const StreamScope& awaited = stream != 0 ? second : first;
  if (waits_by_itself(waiting, awaited)) return {};
  HITCH_LET(is_needed, must_wait(waiting, awaited.native()));
  if (!is_needed) return {};
  if (awaited.use.stream && awaited.use.stream->may_be_captured) {
    HITCH_LET(joins_capture, is_capturing(awaited.native()));
    if (joins_capture) prepare_for_capture(queue_of(waiting));
  }
  CUevent event = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
  Result<> queued = HITCH_DRIVER(cuEventRecord, event, awaited.native());
  if (queued) queued = HITCH_DRIVER(cuStreamWaitEvent, waiting.native(), event, 0);
  static_cast<void>(HITCH_RAW(cuEventDestroy, event));
  return queued;
}

}  // namespace

cuhitch_status cuhitch_stream_create(uint32_t flags, int32_t priority, cuhitch_stream* stream) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(stream, "stream"));
    HITCH_TRY(hitch::require_known_flags(flags, CUHITCH_STREAM_NON_BLOCKING));
    HITCH_LET(scope, ContextScope::enter_current());
    auto made = std::make_unique<Stream>(scope.context());
    made->is_owned = true;
    HITCH_TRY(HITCH_DRIVER(cuStreamCreateWithPriority, &made->native, flags, priority));
    made->flags = flags;
    if (auto asked = HITCH_DRIVER(cuStreamGetPriority, made->native, &made->priority); !asked) {
      static_cast<void>(made->release());
      return asked;
    }
    made->open_lane();
    return publish(std::move(made), stream);
  });
}

cuhitch_status cuhitch_stream_wrap(void* native, cuhitch_stream* stream) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(stream, "stream"));
    HITCH_LET(scope, enter_context_of(static_cast<CUstream>(native)));
    auto made = std::make_unique<Stream>(scope.context());
    made->native = static_cast<CUstream>(native);
    made->open_lane();
    return publish(std::move(made), stream);
  });
}

cuhitch_status cuhitch_stream_destroy(cuhitch_stream stream) {
  return hitch::guard_release([&] { return hitch::destroy<Stream>(stream); });
}

cuhitch_status cuhitch_stream_get_native(cuhitch_stream stream, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    if (stream == 0) return {};
    HITCH_LET(held, hitch::lease<Stream>(stream));
    HITCH_TRY(hitch::device::ContextHold::take(held->context()));
    held->may_be_captured = true;
    *native = held->native;
    return {};
  });
}

cuhitch_status cuhitch_stream_get_info(cuhitch_stream stream, cuhitch_stream_info* info) {
  return guard(__func__, [&]() -> Result<> {
    cuhitch_stream_info found{};
    HITCH_TRY(write_struct(info, found, "info"));
    HITCH_LET(entered, enter_stream(stream));
    found.device = entered.scope.context().device;
    HITCH_LET(capturing, is_capturing(entered.native()));
    found.capturing = capturing ? 1 : 0;
    if (!capturing) {
      HITCH_TRY(HITCH_DRIVER(cuStreamGetFlags, entered.native(), &found.flags));
      HITCH_TRY(HITCH_DRIVER(cuStreamGetPriority, entered.native(), &found.priority));
    } else if (entered.use.stream) {
      found.flags = entered.use.stream->flags;
      found.priority = entered.use.stream->priority;
    }
    found.flags &= CUHITCH_STREAM_NON_BLOCKING;
    return write_struct(info, found, "info");
  });
}

cuhitch_status cuhitch_stream_query(cuhitch_stream stream, int32_t* done) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(done, "done"));
    HITCH_LET(entered, enter_stream(stream));
    return hitch::device::write_progress("cuStreamQuery",
                                         HITCH_RAW(cuStreamQuery, entered.native()), done);
  });
}

cuhitch_status cuhitch_stream_synchronize(cuhitch_stream stream) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(entered, enter_stream(stream));
    return hitch::device::synchronize(entered.scope.context(), entered.native());
  });
}

cuhitch_status cuhitch_stream_wait_stream(cuhitch_stream stream, cuhitch_stream other) {
  return guard(__func__, [&] { return wait_for_stream(stream, other); });
}
