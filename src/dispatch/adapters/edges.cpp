// A graph's edges, and the edges that a capture will add next.
#include "dispatch/adapters/edges.hpp"

#include <algorithm>
#include <array>

#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

// `query` lists nodes and updates the count, which on entry is the room in each array.
template <class Edge, class Query>
auto list_plain(const CUgraphNode* nodes, Edge* edges, size_t* count, Query query) {
  using Code = decltype(query());
  if (edges == nullptr || count == nullptr) return query();
  if (nodes == nullptr) return invalid<Code>("edge data is given only beside the nodes");
  const size_t room = *count;
  const Code code = query();
  if (code == 0) std::fill_n(edges, room, Edge{});
  return code;
}

template <class Status>
bool is_capturing(const Status* status) {
  return static_cast<int>(*status) == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

template <class Code, class Status, class Id>
Code capture_status(Code (*old)(CUstream, Status*, Id*), CUstream stream, Status* status, Id* id,
                    bool wants_more) {
  // CUDA 13 takes a null id.
  Id unwanted{};
  const Code code = old(stream, status, id != nullptr ? id : &unwanted);
  if (code != 0 || !wants_more || !is_capturing(status)) return code;
  return unsupported<Code>("a capture's graph and dependencies need CUDA 11.3");
}

template <class Code, class Status, class Id, class Edge>
Code plain_capture(Code (*old)(CUstream, Status*, Id*, CUgraph*, const CUgraphNode**, size_t*),
                   CUstream stream, Status* status, Id* id, CUgraph* graph,
                   const CUgraphNode** nodes, const Edge** edges, size_t* count) {
  // The caller does not free the array, so every caller is lent the same zeros.
  static constinit std::array<Edge, 65536> plain_edges{};
  if (edges == nullptr) return old(stream, status, id, graph, nodes, count);
  if (nodes == nullptr) return invalid<Code>("edge data is given only beside the dependencies");
  size_t own_count = 0;
  if (count == nullptr) count = &own_count;
  const Code code = old(stream, status, id, graph, nodes, count);
  if (code != 0 || !is_capturing(status)) return code;
  if (*count > plain_edges.size()) {
    return unsupported<Code>("edge data for more than 65536 dependencies needs CUDA 12.3");
  }
  *edges = plain_edges.data();
  return code;
}

}  // namespace

cudaError_t change_plain_edges(cuda_12_2::cudaGraphAddDependencies_fn* old, cudaGraph_t graph,
                               const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                               const cudaGraphEdgeData* edges, size_t count) {
  return are_plain(edges, count) ? old(graph, from, to, count)
                                 : unsupported<cudaError_t>(edge_data_too_new);
}

CUresult change_plain_edges(cuda_12_2::cuGraphAddDependencies_fn* old, CUgraph graph,
                            const CUgraphNode* from, const CUgraphNode* to,
                            const CUgraphEdgeData* edges, size_t count) {
  return are_plain(edges, count) ? old(graph, from, to, count)
                                 : unsupported<CUresult>(edge_data_too_new);
}

cudaError_t update_plain_capture(cuda_12_2::cudaStreamUpdateCaptureDependencies_fn* old,
                                 cudaStream_t stream, cudaGraphNode_t* nodes,
                                 const cudaGraphEdgeData* edges, size_t count, unsigned flags) {
  return are_plain(edges, count) ? old(stream, nodes, count, flags)
                                 : unsupported<cudaError_t>(edge_data_too_new);
}

CUresult update_plain_capture(cuda_12_2::cuStreamUpdateCaptureDependencies_fn* old, CUstream stream,
                              CUgraphNode* nodes, const CUgraphEdgeData* edges, size_t count,
                              unsigned flags) {
  return are_plain(edges, count) ? old(stream, nodes, count, flags)
                                 : unsupported<CUresult>(edge_data_too_new);
}

cudaError_t get_plain_edges(cuda_12_2::cudaGraphGetEdges_fn* old, cudaGraph_t graph,
                            cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                            size_t* count) {
  return list_plain(from, edges, count, [&] { return old(graph, from, to, count); });
}

CUresult get_plain_edges(cuda_12_2::cuGraphGetEdges_fn* old, CUgraph graph, CUgraphNode* from,
                         CUgraphNode* to, CUgraphEdgeData* edges, size_t* count) {
  return list_plain(from, edges, count, [&] { return old(graph, from, to, count); });
}

cudaError_t get_plain_neighbours(cuda_12_2::cudaGraphNodeGetDependencies_fn* old,
                                 cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                 cudaGraphEdgeData* edges, size_t* count) {
  return list_plain(nodes, edges, count, [&] { return old(node, nodes, count); });
}

CUresult get_plain_neighbours(cuda_12_2::cuGraphNodeGetDependencies_fn* old, CUgraphNode node,
                              CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
  return list_plain(nodes, edges, count, [&] { return old(node, nodes, count); });
}

cudaError_t get_capture_status(cuda_11_7::cudaStreamGetCaptureInfo_fn* old, cudaStream_t stream,
                               cudaStreamCaptureStatus* status, unsigned long long* id,
                               cudaGraph_t* graph, const cudaGraphNode_t** nodes,
                               const cudaGraphEdgeData** edges, size_t* count) {
  return capture_status(old, stream, status, id, graph || nodes || edges || count);
}

CUresult get_capture_status(cuda_11_7::cuStreamGetCaptureInfo_fn* old, CUstream stream,
                            CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                            const CUgraphNode** nodes, const CUgraphEdgeData** edges,
                            size_t* count) {
  return capture_status(old, stream, status, id, graph || nodes || edges || count);
}

cudaError_t get_plain_capture(cuda_12_2::cudaStreamGetCaptureInfo_v2_fn* old, cudaStream_t stream,
                              cudaStreamCaptureStatus* status, unsigned long long* id,
                              cudaGraph_t* graph, const cudaGraphNode_t** nodes,
                              const cudaGraphEdgeData** edges, size_t* count) {
  return plain_capture(old, stream, status, id, graph, nodes, edges, count);
}

CUresult get_plain_capture(cuda_12_2::cuStreamGetCaptureInfo_v2_fn* old, CUstream stream,
                           CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                           const CUgraphNode** nodes, const CUgraphEdgeData** edges,
                           size_t* count) {
  return plain_capture(old, stream, status, id, graph, nodes, edges, count);
}

}  // namespace hitch::adapters
