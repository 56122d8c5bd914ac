#include <algorithm>
#include <utility>

#include "state.hpp"

using fake::context_of;
using fake::find_stream;
using fake::Queued;
using fake::state;
using fake::Stream;

namespace {

thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// One record of an event. Its time is 0 until the stream gets there.
struct Mark {
  unsigned long long time = 0;
};

struct Event : fake::Resource {
  unsigned flags = 0;
  std::shared_ptr<Mark> mark;
};

bool is_non_blocking(CUstream handle) {
  const Stream* stream = find_stream(handle);
  return stream != nullptr && (stream->flags & CU_STREAM_NON_BLOCKING) != 0;
}

// The work that a stream waits for: its own, and that which the default stream's rules add.
std::function<bool(const Queued&)> work_of(CUstream handle) {
  return [stream = find_stream(handle) != nullptr ? handle : nullptr, context = context_of(handle),
          is_apart = is_non_blocking(handle)](const Queued& queued) {
    if (queued.context != context) return false;
    if (queued.stream == stream) return true;
    return stream == nullptr ? !queued.is_non_blocking : queued.stream == nullptr && !is_apart;
  };
}

void reach(const std::shared_ptr<Mark>& mark) {
  if (mark) fake::finish_work([&](const Queued&) { return mark->time == 0; });
}

bool is_default_stream_tied_to_a_capture() {
  return std::ranges::any_of(state().resources, [](const auto& entry) {
    const auto* stream = dynamic_cast<const Stream*>(entry.second.get());
    return stream != nullptr && stream->is_capturing &&
           stream->context == fake::current_context() &&
           (stream->flags & CU_STREAM_NON_BLOCKING) == 0;
  });
}

CUresult refuse_if_capturing(CUstream handle) {
  Stream* stream = find_stream(handle);
  if (stream == nullptr || !stream->is_capturing) return CUDA_SUCCESS;
  stream->is_spoiled = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

}  // namespace

Stream* fake::find_stream(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
    return nullptr;
  }
  return &find<Stream>(handle);
}

fake::Context* fake::context_of(CUstream handle) {
  const Stream* stream = find_stream(handle);
  return stream != nullptr ? stream->context : current_context();
}

void fake::enqueue(CUstream handle, Work work) {
  Stream* stream = find_stream(handle);
  if (stream != nullptr && stream->is_capturing) {
    stream->captured.push_back(std::move(work));
  } else if (state().is_holding_work) {
    state().queue.push_back({context_of(handle), stream != nullptr ? handle : nullptr,
                             is_non_blocking(handle), std::move(work)});
  } else {
    work();
  }
}

void fake::finish_work(const std::function<bool(const Queued&)>& is_wanted) {
  auto& queue = state().queue;
  for (auto next = std::ranges::find_if(queue, is_wanted); next != queue.end();
       next = std::ranges::find_if(queue, is_wanted)) {
    const Work work = std::move(next->work);
    queue.erase(next);
    work();
  }
}

void fake::finish_stream(CUstream stream) {
  finish_work(work_of(stream));
}

void fake::finish_context(const Context* context) {
  finish_work([&](const Queued& queued) { return queued.context == context; });
}

CUresult fake::spoil_captures() {
  CUresult result = CUDA_SUCCESS;
  for (const auto& [handle, resource] : state().resources) {
    auto* stream = dynamic_cast<Stream*>(resource.get());
    if (stream == nullptr || !stream->is_capturing) continue;
    stream->is_spoiled = true;
    result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  return result;
}

CUresult fake::check_unsafe_call() {
  return capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED ? CUDA_SUCCESS : spoil_captures();
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream* handle, unsigned flags, int priority) {
  FAKE_CALL_IN_CONTEXT(cuStreamCreateWithPriority);
  auto& stream = fake::create<Stream>();
  stream.flags = flags;
  stream.priority = std::clamp(priority, -5, 0);
  *handle = static_cast<CUstream>(stream.handle);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* handle, unsigned flags) {
  return cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cuStreamDestroy(CUstream handle) {
  FAKE_CALL(cuStreamDestroy);
  FAKE_TRY(fake::find<Stream>(handle).context->fault);
  if (const auto& stream = fake::find<Stream>(handle); stream.is_capturing) {
    state().resources.erase(stream.graph);
  }
  fake::destroy<Stream>(handle);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  FAKE_CALL(cuStreamGetCtx);
  *context = reinterpret_cast<CUcontext>(context_of(handle));
  return *context != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

#if FAKE_VERSION >= 12040
CUresult cuStreamGetGreenCtx(CUstream /*handle*/, CUgreenCtx* green) {
  FAKE_CALL_IN_CONTEXT(cuStreamGetGreenCtx);
  *green = nullptr;
  return CUDA_SUCCESS;
}
#endif

CUresult cuStreamGetFlags(CUstream handle, unsigned* flags) {
  FAKE_CALL_IN_CONTEXT(cuStreamGetFlags);
  FAKE_TRY(refuse_if_capturing(handle));
  *flags = is_non_blocking(handle) ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream handle, int* priority) {
  FAKE_CALL_IN_CONTEXT(cuStreamGetPriority);
  FAKE_TRY(refuse_if_capturing(handle));
  *priority = find_stream(handle) != nullptr ? find_stream(handle)->priority : 0;
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  FAKE_CALL_IN_CONTEXT(cuStreamIsCapturing);
  const Stream* stream = find_stream(handle);
  if ((handle == nullptr || handle == CU_STREAM_LEGACY) && is_default_stream_tied_to_a_capture()) {
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  }
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != nullptr && stream->is_capturing) {
    *status =
        stream->is_spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle) {
  FAKE_CALL_IN_CONTEXT(cuStreamQuery);
  FAKE_TRY(refuse_if_capturing(handle));
  FAKE_TRY(fake::check_unsafe_call());
  return std::ranges::any_of(state().queue, work_of(handle)) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle) {
  FAKE_CALL_IN_CONTEXT(cuStreamSynchronize);
  FAKE_TRY(refuse_if_capturing(handle));
  FAKE_TRY(fake::check_unsafe_call());
  fake::finish_stream(handle);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  FAKE_CALL_IN_CONTEXT(cuStreamWaitEvent);
  fake::enqueue(stream, [mark = fake::find<Event>(event).mark] { reach(mark); });
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  FAKE_CALL_IN_CONTEXT(cuLaunchHostFunc);
  fake::enqueue(stream, [=] { function(data); });
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* handle, unsigned flags) {
  FAKE_CALL_IN_CONTEXT(cuEventCreate);
  auto& event = fake::create<Event>();
  event.flags = flags;
  *handle = static_cast<CUevent>(event.handle);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent handle) {
  FAKE_CALL(cuEventDestroy);
  FAKE_TRY(fake::find<Event>(handle).context->fault);
  fake::destroy<Event>(handle);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuEventRecord);
  auto& event = fake::find<Event>(handle);
  if (event.context != context_of(stream)) return CUDA_ERROR_INVALID_HANDLE;
  if (find_stream(stream) == nullptr && is_default_stream_tied_to_a_capture()) {
    static_cast<void>(fake::spoil_captures());
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  }
  event.mark = std::make_shared<Mark>();
  fake::enqueue(stream, [mark = event.mark] { mark->time = ++state().last_id; });
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle) {
  FAKE_CALL_IN_CONTEXT(cuEventQuery);
  FAKE_TRY(fake::check_unsafe_call());
  const auto& mark = fake::find<Event>(handle).mark;
  return mark && mark->time == 0 ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent handle) {
  FAKE_CALL_IN_CONTEXT(cuEventSynchronize);
  reach(fake::find<Event>(handle).mark);
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  FAKE_CALL_IN_CONTEXT(cuEventElapsedTime);
  const auto& from = fake::find<Event>(start);
  const auto& to = fake::find<Event>(end);
  if (!from.mark || !to.mark || ((from.flags | to.flags) & CU_EVENT_DISABLE_TIMING) != 0) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  if (from.mark->time == 0 || to.mark->time == 0) return CUDA_ERROR_NOT_READY;
  *milliseconds = (static_cast<float>(to.mark->time) - static_cast<float>(from.mark->time)) / 4;
  return CUDA_SUCCESS;
}
