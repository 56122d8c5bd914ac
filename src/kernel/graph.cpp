#include "kernel/graph.hpp"

#include <algorithm>

#include "device/stream.hpp"
#include "dispatch/calls.hpp"
#include "platform/immortal.hpp"

namespace hitch {

constinit std::atomic<std::size_t> open_capture_count{0};

namespace {

struct Capture {
  // The driver's number, which the streams that join the capture share.
  std::uint64_t id = 0;
  const void* origin = nullptr;
  std::vector<Lease<Kernel>> kernels;
};

// Locked only inside a context's scope, which a forked child cannot enter.
struct OpenCaptures {
  std::mutex mutex;
  std::vector<Capture> list;
};

struct CaptureState {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
};

Result<CaptureState> capture_state(CUstream stream) {
  CaptureState state;
  HITCH_TRY(HITCH_DRIVER(cuStreamGetCaptureInfo, stream, &state.status, &state.id, nullptr, nullptr,
                         nullptr, nullptr));
  return state;
}

// The per-thread stream has one number, yet is another stream on each thread.
const void* identity_of(CUstream stream) {
  static constinit thread_local char of_this_thread = 0;
  return stream == CU_STREAM_PER_THREAD ? static_cast<const void*>(&of_this_thread) : stream;
}

// The caller lets go of the kernels, since that may unload a module and so must not hold the lock.
Capture take_capture(CUstream origin) {
  auto& open = platform::immortal<OpenCaptures>();
  const std::scoped_lock lock(open.mutex);
  const auto found = std::ranges::find(open.list, identity_of(origin), &Capture::origin);
  if (found == open.list.end()) return {};
  Capture capture = std::move(*found);
  open.list.erase(found);
  open_capture_count = open.list.size();
  return capture;
}

Result<> remember_capture(CUstream origin) {
  HITCH_LET(state, capture_state(origin));
  // One that was ended behind our back, or whose stream another library destroyed.
  take_capture(origin);
  auto& open = platform::immortal<OpenCaptures>();
  const std::scoped_lock lock(open.mutex);
  open.list.push_back({state.id, identity_of(origin), {}});
  open_capture_count = open.list.size();
  return {};
}

// The driver's graph, which is needed only until it is instantiated.
struct DestroyGraph {
  void operator()(CUgraph graph) const { static_cast<void>(HITCH_RAW(cuGraphDestroy, graph)); }
};
using Recording = std::unique_ptr<std::remove_pointer_t<CUgraph>, DestroyGraph>;

Result<Recording> end_recording(CUstream stream) {
  CUgraph graph = nullptr;
  const CUresult code = HITCH_RAW(cuStreamEndCapture, stream, &graph);
  if (code == CUDA_SUCCESS) return Recording(graph);
  const Failure failure = dispatch::driver_failure("cuStreamEndCapture", code);
  if (code != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) return failure;
  return fail(failure.status(), failure.message(),
              ". A call that cannot be recorded, such as a wait or a blocking copy, spoiled the "
              "capture; the stream can be used again");
}

void abandon_capture(CUstream stream) {
  if (open_capture_count == 0) return;
  const Capture capture = take_capture(stream);
  if (capture.origin != nullptr) static_cast<void>(end_recording(stream));
}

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
  HITCH_LET(state, capture_state(scope.native()));
  if (state.status != CU_STREAM_CAPTURE_STATUS_NONE) {
    return fail(CUHITCH_ERROR_INVALID_STATE,
                "the stream is being captured already; end that capture first");
  }
  // The other modes forbid allocations and frees meanwhile, which a finalizer may make at any time,
  // and tie the capture to this thread.
  HITCH_TRY(HITCH_DRIVER(cuStreamBeginCapture, scope.native(), CU_STREAM_CAPTURE_MODE_RELAXED));
  device::before_stream_destroy = abandon_capture;
  Result<> remembered = remember_capture(scope.native());
  if (!remembered) static_cast<void>(end_recording(scope.native()));
  return remembered;
}

Result<std::unique_ptr<Graph>> end_capture(cuhitch_stream stream) {
  if (stream == 0) return default_stream_refused();
  HITCH_LET(scope, device::enter_stream(stream));
  // Before the driver ends it, so that a capture that another thread begins next is not taken.
  Capture capture = take_capture(scope.native());
  if (const Result<CaptureState> state = capture_state(scope.native());
      state && state->status == CU_STREAM_CAPTURE_STATUS_NONE) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the stream is not being captured; begin that first");
  }
  HITCH_LET(recording, end_recording(scope.native()));
  auto graph = std::make_unique<Graph>(scope.scope.context());
  graph->kernels = std::move(capture.kernels);
  HITCH_TRY(HITCH_DRIVER(cuGraphInstantiate, &graph->native, recording.get(), 0));
  return graph;
}

void keep_for_capture(CUstream stream, Lease<Kernel>& kernel) {
  if (stream == nullptr) return;
  const Result<CaptureState> state = capture_state(stream);
  if (!state || state->status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
  auto& open = platform::immortal<OpenCaptures>();
  const std::scoped_lock lock(open.mutex);
  const auto capture = std::ranges::find(open.list, state->id, &Capture::id);
  if (capture == open.list.end()) return;
  const auto keeps_its_module = [&](const Lease<Kernel>& kept) {
    return &*kept->module == &*kernel->module;
  };
  if (std::ranges::none_of(capture->kernels, keeps_its_module)) {
    capture->kernels.push_back(std::move(kernel));
  }
}

}  // namespace hitch
