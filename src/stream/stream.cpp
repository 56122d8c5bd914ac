#include "stream/stream.hpp"

#include "context/driver.hpp"
#include "dispatch/calls.hpp"

namespace hitch::device {

void Stream::open_lane() {
  if (is_legacy_stream(native)) return;
  lane = OpenLedger(context())->timeline.open_lane(native, !is_owned);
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
  if (is_owned && may_be_captured()) abandon_capture();
  if (lane) {
    if (!OpenLedger(context())->timeline.catch_up(*lane)) static_cast<void>(wait_for_queued_work());
    const OpenLedger ledger(context());
    ledger->timeline.close_lane(*lane);
    // Nothing else may come to look at the lanes of streams that were closed while busy.
    if (!lane->marks.empty() && is_owned) ledger->timeline.advance();
  }
  return is_owned ? HITCH_DRIVER(cuStreamDestroy, native) : Result<>();
}

void prepare_for_capture(const StreamUse& use) {
  const Lease<Stream>& stream = use.stream;
  if (!stream || !stream->lane) return;
  stream->lane->may_be_captured = true;
  const auto scope = ContextScope::enter_whole(stream->context());
  if (!scope) return;
  const OpenLedger ledger(stream->context());
  ledger->timeline.catch_up(*stream->lane);
  if ((stream->flags & CU_STREAM_NON_BLOCKING) == 0) {
    ledger->timeline.catch_up(ledger->timeline.default_lane);
  }
}

Result<> put_behind(CUstream waiting, CUstream awaited, const Context* waiting_context) {
  const auto as_waiter = [&](const auto& call) -> decltype(call()) {
    if (waiting_context == nullptr) return call();
    HITCH_LET(scope, ContextScope::enter(*waiting_context));
    return call();
  };
  HITCH_LET(is_awaited_recorded, is_capturing(awaited));
  if (is_awaited_recorded && (is_legacy_stream(waiting) || is_legacy_stream(awaited))) return {};
  if (!is_awaited_recorded) {
    HITCH_LET(is_waiting_recorded, as_waiter([&] { return is_capturing(waiting); }));
    if (is_waiting_recorded || HITCH_RAW(cuStreamQuery, awaited) == CUDA_SUCCESS) return {};
  }
  CUevent event = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
  Result<> queued = HITCH_DRIVER(cuEventRecord, event, awaited);
  if (queued)
    queued = as_waiter([&] { return HITCH_DRIVER(cuStreamWaitEvent, waiting, event, 0); });
  static_cast<void>(HITCH_RAW(cuEventDestroy, event));
  return queued;
}

Result<> synchronize(const Context& context, CUstream stream) {
  HITCH_TRY(HITCH_DRIVER(cuStreamSynchronize, stream));
  return collect(context, Effort::finished);
}

// No object lies in the first page; a number there is a slip such as a device's index.
Result<> require_native(CUstream native) {
  const auto number = reinterpret_cast<std::uintptr_t>(native);
  if (number >= 4096 || is_legacy_stream(native) || native == CU_STREAM_PER_THREAD) return {};
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, number,
              " is not a native stream; pass a cudaStream_t or CUstream");
}

Result<ContextScope> enter_context_of(CUstream native) {
  // These stand for a stream of whichever context is current.
  if (native == nullptr || native == CU_STREAM_LEGACY || native == CU_STREAM_PER_THREAD) {
    return ContextScope::enter_current();
  }
  HITCH_TRY(require_native(native));
  HITCH_TRY(initialise());
  CUcontext context = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuStreamGetCtx, native, &context));
  return ContextScope::enter_native(context);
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

Result<> write_progress(const char* function, CUresult code, std::int32_t* done) {
  if (code == CUDA_ERROR_NOT_READY) return {};
  HITCH_TRY(dispatch::check_driver(function, code));
  *done = 1;
  return {};
}

}  // namespace hitch::device
