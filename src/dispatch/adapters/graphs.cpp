// CUDA 11's ways to instantiate and update a graph, and its kernel nodes.
#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

template <class Code>
Code instantiate(Code (*old)(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t), CUgraphExec* exec,
                 CUgraph graph, unsigned long long flags) {
  if (flags != 0) return unsupported<Code>("instantiating with flags needs CUDA 11.4");
  return old(exec, graph, nullptr, nullptr, 0);
}

template <class Code, class Outcome, class Info>
Code update(Code (*old)(CUgraphExec, CUgraph, CUgraphNode*, Outcome*), CUgraphExec exec,
            CUgraph graph, Info* info) {
  if (info == nullptr) return invalid<Code>("resultInfo is null");
  *info = {};
  return old(exec, graph, &info->errorNode, &info->result);
}

// CUDA 11 reads the members before kern, which count only where func is null.
template <class Function, class... Leading>
CUresult with_kernel(Function* old, const CUDA_KERNEL_NODE_PARAMS* node, Leading... leading) {
  if (node != nullptr && node->func == nullptr && node->kern != nullptr) {
    return unsupported<CUresult>("a node's kern needs CUDA 12.0; set func instead");
  }
  return old(leading..., reinterpret_cast<const cuda_11_8::CUDA_KERNEL_NODE_PARAMS*>(node));
}

}  // namespace

cudaError_t instantiate_without_flags(cuda_11_7::cudaGraphInstantiate_fn* old,
                                      cudaGraphExec_t* exec, cudaGraph_t graph,
                                      unsigned long long flags) {
  return instantiate(old, exec, graph, flags);
}

CUresult instantiate_without_flags(cuda_11_7::cuGraphInstantiate_v2_fn* old, CUgraphExec* exec,
                                   CUgraph graph, unsigned long long flags) {
  return instantiate(old, exec, graph, flags);
}

cudaError_t update_graph(cuda_11_8::cudaGraphExecUpdate_fn* old, cudaGraphExec_t exec,
                         cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return update(old, exec, graph, info);
}

CUresult update_graph(cuda_11_8::cuGraphExecUpdate_fn* old, CUgraphExec exec, CUgraph graph,
                      CUgraphExecUpdateResultInfo* info) {
  return update(old, exec, graph, info);
}

CUresult add_kernel_node(cuda_11_8::cuGraphAddKernelNode_fn* old, CUgraphNode* added, CUgraph graph,
                         const CUgraphNode* after, size_t count,
                         const CUDA_KERNEL_NODE_PARAMS* node) {
  return with_kernel(old, node, added, graph, after, count);
}

CUresult set_kernel_node(cuda_11_8::cuGraphKernelNodeSetParams_fn* old, CUgraphNode target,
                         const CUDA_KERNEL_NODE_PARAMS* node) {
  return with_kernel(old, node, target);
}

CUresult set_kernel_node_of_exec(cuda_11_8::cuGraphExecKernelNodeSetParams_fn* old,
                                 CUgraphExec exec, CUgraphNode target,
                                 const CUDA_KERNEL_NODE_PARAMS* node) {
  return with_kernel(old, node, exec, target);
}

CUresult get_kernel_node(cuda_11_8::cuGraphKernelNodeGetParams_fn* old, CUgraphNode target,
                         CUDA_KERNEL_NODE_PARAMS* node) {
  if (node != nullptr) *node = {};
  return old(target, reinterpret_cast<cuda_11_8::CUDA_KERNEL_NODE_PARAMS*>(node));
}

// The members that came later must read as zero, or setting the node again would be refused.
cudaError_t get_node(cuda_13_3::cudaGraphNodeGetParams_fn* old, cudaGraphNode_t target,
                     cudaGraphNodeParams* node) {
  return old(target, cleared(node));
}

CUresult get_node(cuda_13_3::cuGraphNodeGetParams_fn* old, CUgraphNode target,
                  CUgraphNodeParams* node) {
  return old(target, cleared(node));
}

}  // namespace hitch::adapters
