#include <utility>

#include "state.hpp"

using fake::find_stream;
using fake::Stream;

namespace {

// The last of these to go runs a user object's destructor.
using UserObjects = std::vector<std::shared_ptr<void>>;

struct Graph : fake::Resource {
  std::vector<fake::Work> work;
  UserObjects objects;
};

struct GraphExec : fake::Resource {
  std::vector<fake::Work> work;
  UserObjects objects;
};

CUresult capture_info(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id) {
  FAKE_CALL_IN_CONTEXT(cuStreamGetCaptureInfo);
  const Stream* stream = find_stream(handle);
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream == nullptr || !stream->is_capturing) return CUDA_SUCCESS;
  *status =
      stream->is_spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (id != nullptr) *id = stream->capture_id;
  return CUDA_SUCCESS;
}

CUresult instantiate(CUgraphExec* handle, CUgraph graph) {
  FAKE_CALL_IN_CONTEXT(cuGraphInstantiate);
  auto& exec = fake::create<GraphExec>();
  exec.work = fake::find<Graph>(graph).work;
  exec.objects = fake::find<Graph>(graph).objects;
  *handle = static_cast<CUgraphExec>(exec.handle);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode /*mode*/) {
  FAKE_CALL_IN_CONTEXT(cuStreamBeginCapture);
  Stream* stream = find_stream(handle);
  if (stream == nullptr) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->is_capturing) return CUDA_ERROR_ILLEGAL_STATE;
  stream->is_capturing = true;
  stream->graph = fake::create<Graph>().handle;
  stream->capture_id = ++fake::state().last_id;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  FAKE_CALL_IN_CONTEXT(cuStreamEndCapture);
  *graph = nullptr;
  Stream* stream = find_stream(handle);
  if (stream == nullptr || !stream->is_capturing) return CUDA_ERROR_ILLEGAL_STATE;
  stream->is_capturing = false;
  std::vector<fake::Work> work = std::exchange(stream->captured, {});
  if (std::exchange(stream->is_spoiled, false)) {
    fake::destroy<Graph>(stream->graph);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }
  auto& made = fake::find<Graph>(stream->graph);
  made.work = std::move(work);
  *graph = static_cast<CUgraph>(made.handle);
  return CUDA_SUCCESS;
}

#if FAKE_VERSION >= 13000
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, const CUgraphNode** /*dependencies*/,
                                const CUgraphEdgeData** /*edges*/, size_t* /*count*/) {
  const std::scoped_lock lock(fake::state().mutex);
  FAKE_TRY(capture_info(stream, status, id));
  if (graph != nullptr && *status == CU_STREAM_CAPTURE_STATUS_ACTIVE) {
    *graph = static_cast<CUgraph>(find_stream(stream)->graph);
  }
  return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destroy,
                            unsigned /*count*/, unsigned /*flags*/) {
  FAKE_CALL(cuUserObjectCreate);
  *object = reinterpret_cast<CUuserObject>(new std::shared_ptr<void>(pointer, destroy));
  return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned /*count*/,
                                 unsigned /*flags*/) {
  const std::scoped_lock lock(fake::state().mutex);
  const std::unique_ptr<std::shared_ptr<void>> moved(
      reinterpret_cast<std::shared_ptr<void>*>(object));
  fake::find<Graph>(graph).objects.push_back(*moved);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return instantiate(exec, graph);
}
#else
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  return capture_info(stream, status, id);
}

CUresult cuGraphInstantiate(CUgraphExec* exec, CUgraph graph, CUgraphNode* /*error_node*/,
                            char* /*log*/, size_t /*log_size*/) {
  return instantiate(exec, graph);
}
#endif

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuGraphLaunch);
  for (const fake::Work& work : fake::find<GraphExec>(exec).work) fake::enqueue(stream, work);
  fake::enqueue(stream, [objects = fake::find<GraphExec>(exec).objects] {});
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  FAKE_CALL(cuGraphDestroy);
  fake::destroy<Graph>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  FAKE_CALL(cuGraphExecDestroy);
  fake::destroy<GraphExec>(exec);
  return CUDA_SUCCESS;
}
