// Pools, graph nodes and checkpoints are described by structs that gained members. An older library
// would ignore such a member without a word, so a call that sets one is refused.
#include <initializer_list>

#include "dispatch/adapters/edges.hpp"
#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

struct Member {
  bool is_set;
  int since;
  const char* reason;
};

template <class Code>
Code check(std::initializer_list<Member> members) {
  for (const Member& member : members) {
    if (member.is_set && is_before<Code>(member.since)) return unsupported<Code>(member.reason);
  }
  return Code{};
}

template <class Code, class Properties>
Code check_pool(const Properties& pool) {
  bool wants_rdma = false;
  if constexpr (requires { pool.gpuDirectRDMACapable; })
    wants_rdma = pool.gpuDirectRDMACapable != 0;
  return check<Code>({{pool.maxSize != 0, 12020, "a pool's maxSize needs CUDA 12.2"},
                      {pool.usage != 0, 12060, "a pool's usage needs CUDA 12.6"},
                      {wants_rdma, 13040, "a pool's gpuDirectRDMACapable needs CUDA 13.4"}});
}

template <class Node>
Member late_context(const Node& node) {
  return {node.ctx != nullptr, 13040, "ctx in this kind of node needs CUDA 13.4"};
}

template <class Code, class Params>
Code check_node_of_either_library(const Params& node) {
  switch (static_cast<int>(node.type)) {
    case CU_GRAPH_NODE_TYPE_HOST:
      return check<Code>({{node.host.syncMode != 0, 13020, "a node's syncMode needs CUDA 13.2"},
                          late_context(node.host)});
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return check<Code>(
          {{node.graph.ownership != 0, 12090, "moving a child graph's ownership needs CUDA 12.9"}});
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return check<Code>({late_context(node.eventRecord)});
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
      return check<Code>({late_context(node.extSemSignal)});
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      return check<Code>({late_context(node.extSemWait)});
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return check_pool<Code>(node.alloc.poolProps);
    default:
      return Code{};
  }
}

CUresult check_node(const CUgraphNodeParams& node) {
  return check_node_of_either_library<CUresult>(node);
}

// The runtime's nodes got these members later than the driver's.
cudaError_t check_node(const cudaGraphNodeParams& node) {
  const auto context = [](const auto& params) {
    return Member{params.ctx != nullptr, 13010, "ctx in this kind of node needs CUDA 13.1"};
  };
  switch (node.type) {
    case cudaGraphNodeTypeKernel:
      // Before 13.2 the library tells these two kinds of handle apart by itself.
      return check<cudaError_t>({context(node.kernel),
                                 {node.kernel.functionType > cudaKernelFunctionTypeKernel, 13020,
                                  "that functionType needs CUDA 13.2"}});
    case cudaGraphNodeTypeMemcpy:
      return check<cudaError_t>({context(node.memcpy)});
    case cudaGraphNodeTypeMemset:
      return check<cudaError_t>({context(node.memset)});
    case cudaGraphNodeTypeConditional:
      return check<cudaError_t>({context(node.conditional)});
    default:
      return check_node_of_either_library<cudaError_t>(node);
  }
}

CUresult check_node(const CUDA_MEM_ALLOC_NODE_PARAMS& node) {
  return check_pool<CUresult>(node.poolProps);
}

cudaError_t check_node(const cudaMemAllocNodeParams& node) {
  return check_pool<cudaError_t>(node.poolProps);
}

template <class Arguments>
Member custom_storage(const Arguments* arguments) {
  return {arguments != nullptr && arguments->customStorageInfo_out != nullptr, 13040,
          "customStorageInfo_out needs CUDA 13.4"};
}

// Checks the node's description, which is each of these functions' last argument.
template <class Function, class Params, class... Leading>
auto with_node(Function* old, Params* node, Leading... leading) -> decltype(check_node(*node)) {
  if (node != nullptr) {
    if (const auto code = check_node(*node)) return code;
  }
  return old(leading..., node);
}

template <class Code, class Pool, class Properties>
Code checked_pool(Code (*old)(Pool*, const Properties*), Pool* pool, const Properties* properties) {
  const Code code = properties != nullptr ? check_pool<Code>(*properties) : Code{};
  return code != 0 ? code : old(pool, properties);
}

}  // namespace

cudaError_t create_pool(cuda_12_5::cudaMemPoolCreate_fn* old, cudaMemPool_t* pool,
                        const cudaMemPoolProps* properties) {
  return checked_pool(old, pool, properties);
}

CUresult create_pool(cuda_13_3::cuMemPoolCreate_fn* old, CUmemoryPool* pool,
                     const CUmemPoolProps* properties) {
  return checked_pool(old, pool, properties);
}

cudaError_t add_node(cuda_13_3::cudaGraphAddNode_fn* old, cudaGraphNode_t* added, cudaGraph_t graph,
                     const cudaGraphNode_t* after, const cudaGraphEdgeData* edges, size_t count,
                     cudaGraphNodeParams* node) {
  return with_node(old, node, added, graph, after, edges, count);
}

CUresult add_node(cuda_13_3::cuGraphAddNode_v2_fn* old, CUgraphNode* added, CUgraph graph,
                  const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,
                  CUgraphNodeParams* node) {
  return with_node(old, node, added, graph, after, edges, count);
}

cudaError_t add_node_with_plain_edges(cuda_12_2::cudaGraphAddNode_fn* old, cudaGraphNode_t* added,
                                      cudaGraph_t graph, const cudaGraphNode_t* after,
                                      const cudaGraphEdgeData* edges, size_t count,
                                      cudaGraphNodeParams* node) {
  if (!are_plain(edges, count)) return unsupported<cudaError_t>(edge_data_too_new);
  return with_node(old, node, added, graph, after, count);
}

CUresult add_node_with_plain_edges(cuda_12_2::cuGraphAddNode_fn* old, CUgraphNode* added,
                                   CUgraph graph, const CUgraphNode* after,
                                   const CUgraphEdgeData* edges, size_t count,
                                   CUgraphNodeParams* node) {
  if (!are_plain(edges, count)) return unsupported<CUresult>(edge_data_too_new);
  return with_node(old, node, added, graph, after, count);
}

cudaError_t set_node(cuda_13_3::cudaGraphNodeSetParams_fn* old, cudaGraphNode_t target,
                     cudaGraphNodeParams* node) {
  return with_node(old, node, target);
}

CUresult set_node(cuda_13_3::cuGraphNodeSetParams_fn* old, CUgraphNode target,
                  CUgraphNodeParams* node) {
  return with_node(old, node, target);
}

cudaError_t set_node_of_exec(cuda_13_3::cudaGraphExecNodeSetParams_fn* old, cudaGraphExec_t exec,
                             cudaGraphNode_t target, cudaGraphNodeParams* node) {
  return with_node(old, node, exec, target);
}

CUresult set_node_of_exec(cuda_13_3::cuGraphExecNodeSetParams_fn* old, CUgraphExec exec,
                          CUgraphNode target, CUgraphNodeParams* node) {
  return with_node(old, node, exec, target);
}

cudaError_t add_allocation_node(cuda_12_5::cudaGraphAddMemAllocNode_fn* old, cudaGraphNode_t* added,
                                cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                cudaMemAllocNodeParams* node) {
  return with_node(old, node, added, graph, after, count);
}

CUresult add_allocation_node(cuda_13_3::cuGraphAddMemAllocNode_fn* old, CUgraphNode* added,
                             CUgraph graph, const CUgraphNode* after, size_t count,
                             CUDA_MEM_ALLOC_NODE_PARAMS* node) {
  return with_node(old, node, added, graph, after, count);
}

CUresult checkpoint(cuda_13_3::cuCheckpointProcessCheckpoint_fn* old, int process,
                    CUcheckpointCheckpointArgs* arguments) {
  const auto code = check<CUresult>({custom_storage(arguments)});
  return code != CUDA_SUCCESS ? code : old(process, arguments);
}

CUresult restore(cuda_13_3::cuCheckpointProcessRestore_fn* old, int process,
                 CUcheckpointRestoreArgs* arguments) {
  const bool moves = arguments != nullptr && arguments->gpuPairsCount != 0;
  const auto code =
      check<CUresult>({{moves, 13000, "gpuPairs need CUDA 13.0"}, custom_storage(arguments)});
  return code != CUDA_SUCCESS ? code : old(process, arguments);
}

}  // namespace hitch::adapters
