#include "kernel/graph.hpp"

#include "dispatch/calls.hpp"
#include "stream/stream.hpp"

namespace hitch {
namespace {

Failure default_stream_refused() {
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
              "the default stream cannot be captured; create a stream for that");
}

}  // namespace

Result<> Graph::release_native() {
  if (is_exposed) HITCH_TRY(device::wait_for_queued_work());
  return HITCH_DRIVER(cuGraphExecDestroy, native);
}

Result<> Graph::destroy_native() {
  // NOLINTNEXTLINE(bugprone-parent-virtual-call): Block adds a wait for visitors of memory alone.
  Result<> released = ContextObject::release();
  for (device::Token& token : kept.tokens) let_go(context(), std::move(token));
  return released;
}

Result<> Graph::release() {
  HITCH_TRY(destroy_native());
  return kept.release();
}

void Graph::discard(std::unique_ptr<Object> self) {
  // Another library may have launched it on a stream that cuhitch cannot see.
  if (is_exposed) return Block::discard(std::move(self));
  static_cast<void>(destroy_native());
}

Result<> launch_graph(const Lease<Graph>& graph, cuhitch_stream stream) {
  HITCH_LET(scope, graph->enter());
  HITCH_LET(use, device::use_stream(scope, stream));
  {
    const std::scoped_lock lock(graph->mutex);
    HITCH_TRY(HITCH_DRIVER(cuGraphLaunch, graph->native, use.native()));
  }
  device::use(queue_of(scope, use), device::Work::with_blocks,
              [&](device::Kept& kept, device::Span /*span*/) { kept.add(graph.share()); });
  return {};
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
  prepare_for_capture(scope.use);
  // The other modes forbid allocations and frees meanwhile, which a finalizer may make at any time,
  // and tie the capture to this thread.
  HITCH_TRY(HITCH_DRIVER(cuStreamBeginCapture, scope.native(), CU_STREAM_CAPTURE_MODE_RELAXED));
  Result<> remembered = device::remember_capture(scope.scope.context(), scope.native());
  if (!remembered) static_cast<void>(device::end_recording(scope.native()));
  return remembered;
}

Result<std::unique_ptr<Graph>> end_capture(cuhitch_stream stream) {
  if (stream == 0) return default_stream_refused();
  HITCH_LET(scope, device::enter_stream(stream));
  const Result<device::CaptureState> state = device::capture_state(scope.native());
  if (state && state->status == CU_STREAM_CAPTURE_STATUS_NONE) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the stream is not being captured; begin that first");
  }
  // If another library began it, the driver says when the graph has gone.
  auto kept = state ? device::take_capture(scope.native(), *state) : std::nullopt;
  HITCH_LET(recording, device::end_recording(scope.native()));
  auto graph = std::make_unique<Graph>(scope.scope.context());
  if (kept) graph->kept = std::move(*kept);
  HITCH_TRY(HITCH_DRIVER(cuGraphInstantiate, &graph->native, recording.get(), 0));
  return graph;
}

}  // namespace hitch
