#include "kernel/graph.hpp"

#include <algorithm>

#include "device/stream.hpp"
#include "dispatch/calls.hpp"

namespace hitch {
namespace {

Failure default_stream_refused() {
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
              "the default stream cannot be captured; create a stream for that");
}

}  // namespace

Result<> Graph::release_native() {
  return HITCH_DRIVER(cuGraphExecDestroy, native);
}

Result<> Graph::launch(cuhitch_stream stream) {
  HITCH_LET(scope, enter());
  HITCH_LET(use, device::use_stream(scope, stream));
  const std::scoped_lock lock(mutex_);
  return HITCH_DRIVER(cuGraphLaunch, native, use.native());
}

Result<> begin_capture(cuhitch_stream stream) {
  if (stream == 0) return default_stream_refused();
  HITCH_LET(scope, device::enter_stream(stream));
  if (scope.native() == nullptr || scope.native() == CU_STREAM_LEGACY) {
    return default_stream_refused();
  }
  HITCH_LET(state, device::capture_state(scope.native()));
  if (state.status != CU_STREAM_CAPTURE_STATUS_NONE) {
    return fail(CUHITCH_ERROR_INVALID_STATE,
                "the stream is being captured already; end that capture first");
  }
  // The other modes forbid allocations and frees meanwhile, which a finalizer may make at any time,
  // and tie the capture to this thread.
  HITCH_TRY(HITCH_DRIVER(cuStreamBeginCapture, scope.native(), CU_STREAM_CAPTURE_MODE_RELAXED));
  Result<> remembered = device::remember_capture(scope.native());
  if (!remembered) static_cast<void>(device::end_recording(scope.native()));
  return remembered;
}

Result<std::unique_ptr<Graph>> end_capture(cuhitch_stream stream) {
  if (stream == 0) return default_stream_refused();
  HITCH_LET(scope, device::enter_stream(stream));
  // Before the driver ends it, so that a capture that another thread begins next is not taken.
  device::Capture capture = device::take_capture(scope.native());
  if (const Result<device::CaptureState> state = device::capture_state(scope.native());
      state && state->status == CU_STREAM_CAPTURE_STATUS_NONE) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the stream is not being captured; begin that first");
  }
  HITCH_LET(recording, device::end_recording(scope.native()));
  auto graph = std::make_unique<Graph>(scope.scope.context());
  graph->kept = std::move(capture.kept);
  HITCH_TRY(HITCH_DRIVER(cuGraphInstantiate, &graph->native, recording.get(), 0));
  return graph;
}

void keep_for_capture(CUstream stream, Lease<Kernel>& kernel) {
  device::edit_capture(stream, [&](device::Capture& capture) {
    const Object* module = &*kernel->module;
    if (std::ranges::find(capture.kept, module, &device::Kept::needed) == capture.kept.end()) {
      capture.kept.push_back({module, Lease<Object>(std::move(kernel))});
    }
  });
}

}  // namespace hitch
