#include "device/capture.hpp"

#include <algorithm>
#include <mutex>

#include "dispatch/calls.hpp"
#include "platform/immortal.hpp"

namespace hitch::device {
namespace {

// Locked only inside a context's scope, which a forked child cannot enter.
struct OpenCaptures {
  std::mutex mutex;
  std::vector<Capture> list;
};

// The per-thread stream has one number, yet is another stream on each thread.
const void* identity_of(CUstream stream) {
  static constinit thread_local char of_this_thread = 0;
  return stream == CU_STREAM_PER_THREAD ? static_cast<const void*>(&of_this_thread) : stream;
}

}  // namespace

constinit std::atomic<std::size_t> open_capture_count{0};

Result<CaptureState> capture_state(CUstream stream) {
  CaptureState state;
  HITCH_TRY(HITCH_DRIVER(cuStreamGetCaptureInfo, stream, &state.status, &state.id, nullptr, nullptr,
                         nullptr, nullptr));
  return state;
}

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

void edit_capture(CUstream stream, const std::function<void(Capture&)>& edit) {
  if (stream == nullptr) return;
  const Result<CaptureState> state = capture_state(stream);
  if (!state || state->status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
  auto& open = platform::immortal<OpenCaptures>();
  const std::scoped_lock lock(open.mutex);
  const auto capture = std::ranges::find(open.list, state->id, &Capture::id);
  if (capture != open.list.end()) edit(*capture);
}

void DestroyGraph::operator()(CUgraph graph) const {
  static_cast<void>(HITCH_RAW(cuGraphDestroy, graph));
}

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

}  // namespace hitch::device
