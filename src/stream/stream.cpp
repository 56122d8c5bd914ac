#include "stream/stream.hpp"

#include "dispatch/calls.hpp"
#include "lifetime/capture.hpp"

namespace hitch::device {
namespace {

// Work on another library's stream is marked at once, since that stream may be gone later. So is
// work on a stream that only this thread can name.
bool mark_now(const Queue& queue, Work work, Token* token) {
  const RelaxedCapture relaxed;
  const OpenLedger ledger(queue.context);
  Timeline& timeline = ledger->timeline;
  const bool has_lane = queue.stream != nullptr && queue.stream->lane;
  const auto lane = has_lane ? queue.stream->lane : timeline.open_lane(nullptr, true);
  if (work == Work::free) lane->has_unmarked_free = true;
  const bool is_marked = timeline.mark(*lane, queue.native());
  if (is_marked && token != nullptr) {
    timeline.keep(*lane, std::move(*token));
    ledger->has_tokens = true;
  }
  if (!has_lane) timeline.close_lane(*lane);
  return is_marked;
}

}  // namespace

void Stream::open_lane() {
  may_be_captured = !is_owned;
  if (native == nullptr || native == CU_STREAM_LEGACY) return;
  CUstream same_for_all = native == CU_STREAM_PER_THREAD ? nullptr : native;
  lane = OpenLedger(context())->timeline.open_lane(same_for_all, !is_owned);
}

// Ends the capture that cuhitch began on this stream, if there is one.
void Stream::abandon_capture() {
  const Result<CaptureState> state = capture_state(native);
  if (!state || state->status == CU_STREAM_CAPTURE_STATUS_NONE) return;
  if (auto kept = take_capture(native, *state)) {
    abandoned_ = std::move(*kept);
    static_cast<void>(end_recording(native));
  }
}

Result<> Stream::release() {
  HITCH_TRY(ContextObject::release());
  return abandoned_.release();
}

void Stream::discard(std::unique_ptr<Object> /*self*/) {
  static_cast<void>(ContextObject::release());
}

Result<> Stream::release_native() {
  if (is_owned && may_be_captured) abandon_capture();
  if (lane) {
    if (!OpenLedger(context())->timeline.catch_up(*lane)) static_cast<void>(wait_for_queued_work());
    const OpenLedger ledger(context());
    ledger->timeline.close_lane(*lane);
    // Nothing else may come to look at the lanes of streams that were closed while busy.
    if (!lane->marks.empty() && is_owned) ledger->timeline.advance();
  }
  return is_owned ? HITCH_DRIVER(cuStreamDestroy, native) : Result<>();
}

bool note_any_work(const Queue& queue, Work work, Token* token) {
  const Stream* stream = queue.stream;
  Lane* lane = stream != nullptr ? stream->lane.get() : nullptr;
  if (lane != nullptr && stream->may_be_captured) {
    const Result<bool> capturing = is_capturing(queue.native());
    if (capturing && *capturing) return true;
  }
  if (lane != nullptr ? lane->is_foreign : queue.is_green) {
    if (work != Work::without_buffers && !mark_now(queue, work, token)) {
      const RelaxedCapture relaxed;
      static_cast<void>(HITCH_RAW(cuStreamSynchronize, queue.native()));
    }
    return false;
  }
  if (lane == nullptr) lane = &queue.context.record->ledger->timeline.default_lane;
  if (work == Work::free) lane->has_unmarked_free = true;
  if (token == nullptr) {
    lane->has_unmarked_work = true;
    return false;
  }
  const OpenLedger ledger(queue.context);
  lane->has_unmarked_work = true;
  ledger->timeline.keep(*lane, std::move(*token));
  ledger->has_tokens = true;
  return false;
}

void keep_for_work(const Queue& queue, Token token) {
  if (note_any_work(queue, Work::with_buffers, &token)) {
    keep_for_capture(queue.context, queue.native(), std::move(token));
  }
}

void prepare_for_capture(const Queue& queue) {
  if (queue.stream == nullptr || !queue.stream->lane) return;
  queue.stream->may_be_captured = true;
  const bool ties_default = (queue.stream->flags & CU_STREAM_NON_BLOCKING) == 0;
  const auto scope = ContextScope::enter_whole(queue.context);
  if (!scope) return;
  const RelaxedCapture relaxed;
  const OpenLedger ledger(queue.context);
  ledger->timeline.catch_up(*queue.stream->lane);
  if (ties_default) ledger->timeline.catch_up(ledger->timeline.default_lane);
}

Failure explain_unusable_stream(cuhitch_stream handle, const Context& context) {
  auto stream = lease<Stream>(handle);
  if (!stream) return std::move(stream).failure();
  const Context& own = (*stream)->context();
  if (auto hold = ContextHold::take(own); !hold) return std::move(hold).failure();
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the stream belongs to a context on device ",
              own.device, ", and the object used with it to another context, on device ",
              context.device, "; make both with the same context current");
}

Result<StreamScope> enter_stream(cuhitch_stream handle, const Context* fallback) {
  StreamUse use;
  if (handle != 0) {
    HITCH_LET(stream, lease<Stream>(handle));
    use.stream = std::move(stream);
  }
  const Context* context = use.stream ? &use.stream->context() : fallback;
  HITCH_LET(scope,
            context != nullptr ? ContextScope::enter(*context) : ContextScope::enter_current());
  return StreamScope{std::move(use), std::move(scope)};
}

Result<bool> is_capturing(CUstream native) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult code = HITCH_RAW(cuStreamIsCapturing, native, &status);
  // The default stream, while one that it waits for is being captured.
  if (code == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  HITCH_TRY(hitch::dispatch::check_driver("cuStreamIsCapturing", code));
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

Result<> write_progress(const char* function, CUresult code, std::int32_t* done) {
  if (code == CUDA_ERROR_NOT_READY) return {};
  HITCH_TRY(dispatch::check_driver(function, code));
  *done = 1;
  return {};
}

}  // namespace hitch::device
