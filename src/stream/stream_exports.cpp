#include <cuhitch/stream.h>

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"
#include "stream/stream.hpp"

using hitch::clear_output;
using hitch::guard;
using hitch::Result;
using hitch::write_struct;
using hitch::device::ContextScope;
using hitch::device::enter_stream;
using hitch::device::is_capturing;
using hitch::device::is_legacy_stream;
using hitch::device::Stream;
using hitch::device::StreamScope;

namespace {

bool waits_by_itself(const StreamScope& waiting, const StreamScope& awaited) {
  if (waiting.scope.context() != awaited.scope.context()) return false;
  if (!is_legacy_stream(awaited.native())) return waiting.native() == awaited.native();
  const auto& stream = waiting.use.stream;
  return is_legacy_stream(waiting.native()) ||
         (stream->is_owned && (stream->flags & CUHITCH_STREAM_NON_BLOCKING) == 0);
}

Result<> wait_for_stream(cuhitch_stream stream, cuhitch_stream other) {
  if (stream == 0 && other == 0) return hitch::device::initialise();
  HITCH_LET(first, enter_stream(stream != 0 ? stream : other));
  HITCH_LET(second, enter_stream(stream != 0 ? other : 0, &first.scope.context()));
  const StreamScope& waiting = stream != 0 ? first : second;
  const StreamScope& awaited = stream != 0 ? second : first;
  if (waits_by_itself(waiting, awaited)) return {};
  if (awaited.use.stream && awaited.use.stream->may_be_captured()) {
    HITCH_LET(joins_capture, is_capturing(awaited.native()));
    if (joins_capture) prepare_for_capture(waiting.use);
  }
  return hitch::device::put_behind(waiting.native(), awaited.native());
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
    return hitch::publish(std::move(made), stream);
  });
}

cuhitch_status cuhitch_stream_wrap(void* native, cuhitch_stream* stream) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(stream, "stream"));
    HITCH_LET(scope, hitch::device::enter_context_of(static_cast<CUstream>(native)));
    auto made = std::make_unique<Stream>(scope.context());
    made->native = static_cast<CUstream>(native);
    made->open_lane();
    return hitch::publish(std::move(made), stream);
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
    if (held->lane) held->lane->may_be_captured = true;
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
