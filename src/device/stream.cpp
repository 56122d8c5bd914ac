#include "device/stream.hpp"

#include "device/capture.hpp"
#include "dispatch/calls.hpp"

namespace hitch::device {

Result<> Stream::release_native() {
  if (!is_owned) return {};
  abandon_capture(native);
  return HITCH_DRIVER(cuStreamDestroy, native);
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
