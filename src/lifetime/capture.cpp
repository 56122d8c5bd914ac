#include "lifetime/capture.hpp"

#include <algorithm>
#include <list>

#include "context/driver.hpp"
#include "context/lock_order.hpp"
#include "dispatch/calls.hpp"
#include "lifetime/reaper.hpp"
#include "platform/immortal.hpp"

namespace hitch::device {
namespace {

constexpr std::int32_t first_version_with_user_objects = 11030;

using Flag = std::shared_ptr<std::atomic<bool>>;

struct Capture {
  std::uint64_t id;
  Context context;
  Flag has_ended;
  Kept kept;
  // Null unless cuhitch began it.
  const void* origin = nullptr;
};

// Locked only while the driver is ready, which it is not in a forked child.
struct Captures {
  OrderedMutex mutex{LockRank::captures};
  // The latest first.
  std::list<Capture> list;
};

// The per-thread stream has one number, yet is another stream on each thread.
const void* identity_of(CUstream stream) {
  static constinit thread_local char of_this_thread = 0;
  return stream == CU_STREAM_PER_THREAD ? static_cast<const void*>(&of_this_thread) : stream;
}

constinit std::atomic<bool> has_ended_capture{false};

bool reap_captures() {
  release_ended_captures();
  return false;
}

constinit Chore capture_chore{reap_captures};

// The driver runs this on a thread of its own, once the graph, its copies and its instances are
// destroyed and their launches are done. It allows no CUDA call there.
void CUDA_CB note_end_of_graph(void* given) {
  const std::unique_ptr<Flag> flag(static_cast<Flag*>(given));
  // A graph of cuhitch's has taken over what was kept.
  if (flag->use_count() == 1) return;
  **flag = true;
  has_ended_capture = true;
  ask_reaper(capture_chore);
}

// Should this fail, what another library's graph needs is kept until the context ends.
void watch(CUgraph graph, const Flag& has_ended) {
  if (driver_version() < first_version_with_user_objects) return;
  auto* flag = new Flag(has_ended);
  CUuserObject object = nullptr;
  if (HITCH_RAW(cuUserObjectCreate, &object, flag, note_end_of_graph, 1,
                CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) != CUDA_SUCCESS) {
    delete flag;
    return;
  }
  static_cast<void>(
      HITCH_RAW(cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
}

template <class Edit>
Result<> edit_capture(const Context& context, CUstream stream, const Edit& edit) {
  HITCH_LET(state, capture_state(stream));
  if (state.status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return {};
  auto& [mutex, list] = platform::immortal<Captures>();
  const std::scoped_lock lock(mutex);
  auto found = std::ranges::find(list, state.id, &Capture::id);
  if (found == list.end()) {
    found = list.insert(list.begin(),
                        {state.id, context, std::make_shared<std::atomic<bool>>(false), {}});
    watch(state.graph, found->has_ended);
  }
  edit(*found);
  return {};
}

// The caller lets go of the leases, since that must not be done under the lock.
template <class Test>
std::list<Capture> take_captures(const Test& test) {
  auto& [mutex, list] = platform::immortal<Captures>();
  const std::scoped_lock lock(mutex);
  std::list<Capture> taken;
  for (auto next = list.begin(); next != list.end();) {
    if (const auto capture = next++; test(*capture)) taken.splice(taken.end(), list, capture);
  }
  return taken;
}

}  // namespace

Result<CaptureState> capture_state(CUstream stream) {
  CaptureState state;
  const bool tells_graph = driver_version() >= first_version_with_user_objects;
  HITCH_TRY(HITCH_DRIVER(cuStreamGetCaptureInfo, stream, &state.status, &state.id,
                         tells_graph ? &state.graph : nullptr, nullptr, nullptr, nullptr));
  return state;
}

Result<> Kept::release() {
  Result<> released;
  for (auto& [object, lease] : leases) {
    if (Result<> ended = lease.release(); released) released = std::move(ended);
  }
  return released;
}

Result<bool> is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult code = HITCH_RAW(cuStreamIsCapturing, stream, &status);
  // The default stream, while one that it waits for is being captured.
  if (code == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  HITCH_TRY(dispatch::check_driver("cuStreamIsCapturing", code));
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool is_own_capture(CUstream stream) {
  const Result<CaptureState> state = capture_state(stream);
  auto& [mutex, list] = platform::immortal<Captures>();
  const std::scoped_lock lock(mutex);
  const auto found = state ? std::ranges::find(list, state->id, &Capture::id) : list.end();
  return found != list.end() && found->origin != nullptr;
}

void keep_for_capture(const Context& context, CUstream stream, Kept& kept) {
  static_cast<void>(edit_capture(context, stream, [&](Capture& capture) {
    capture.kept.leases.merge(kept.leases);
    for (Token& token : kept.tokens) capture.kept.tokens.push_back(std::move(token));
  }));
}

Result<> remember_capture(const Context& context, CUstream origin) {
  return edit_capture(context, origin, [&](Capture& capture) {
    // An earlier one may have been ended behind our back, and its graph may live on.
    for (Capture& other : platform::immortal<Captures>().list) {
      if (other.origin == identity_of(origin)) other.origin = nullptr;
    }
    capture.origin = identity_of(origin);
  });
}

std::optional<Kept> take_capture(CUstream origin, const CaptureState& state) {
  // The driver does not tell the number of a spoiled capture.
  auto taken = take_captures([&](const Capture& capture) {
    return capture.origin == identity_of(origin) &&
           (capture.id == state.id || state.status == CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  });
  if (taken.empty()) return std::nullopt;
  return std::move(taken.front().kept);
}

void release_ended_captures() {
  if (has_ended_capture.load(std::memory_order_relaxed) && has_ended_capture.exchange(false)) {
    release_lost_captures();
  }
}

void release_lost_captures() {
  take_captures([](const Capture& capture) {
    return *capture.has_ended || capture.context.record->epoch != capture.context.epoch;
  });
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

}  // namespace hitch::device
