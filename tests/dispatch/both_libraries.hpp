// The graph calls of the runtime and of the driver under one set of names, for typed tests.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#define GRAPH_CALLS(p)                                                       \
  static constexpr const char* prefix = #p;                                  \
  static constexpr auto create = p##GraphCreate;                             \
  static constexpr auto add_empty_node = p##GraphAddEmptyNode;               \
  static constexpr auto add_edges = p##GraphAddDependencies;                 \
  static constexpr auto remove_edges = p##GraphRemoveDependencies;           \
  static constexpr auto get_edges = p##GraphGetEdges;                        \
  static constexpr auto get_dependencies = p##GraphNodeGetDependencies;      \
  static constexpr auto get_dependents = p##GraphNodeGetDependentNodes;      \
  static constexpr auto get_capture = p##StreamGetCaptureInfo;               \
  static constexpr auto update_capture = p##StreamUpdateCaptureDependencies; \
  static constexpr auto instantiate = p##GraphInstantiate;                   \
  static constexpr auto update = p##GraphExecUpdate;                         \
  static constexpr auto add_node = p##GraphAddNode;                          \
  static constexpr auto add_allocation_node = p##GraphAddMemAllocNode;       \
  static constexpr auto get_node = p##GraphNodeGetParams;                    \
  static constexpr auto set_node = p##GraphNodeSetParams;                    \
  static constexpr auto set_node_of_exec = p##GraphExecNodeSetParams

struct Runtime {
  GRAPH_CALLS(cuda);
  using Edge = cudaGraphEdgeData;
  using Node = cudaGraphNodeParams;
  using Allocation = cudaMemAllocNodeParams;
  using Status = cudaStreamCaptureStatus;
  using Id = unsigned long long;
  using UpdateInfo = cudaGraphExecUpdateResultInfo;
  static constexpr auto host_node = cudaGraphNodeTypeHost;
};

struct Driver {
  GRAPH_CALLS(cu);
  using Edge = CUgraphEdgeData;
  using Node = CUgraphNodeParams;
  using Allocation = CUDA_MEM_ALLOC_NODE_PARAMS;
  using Status = CUstreamCaptureStatus;
  using Id = cuuint64_t;
  using UpdateInfo = CUgraphExecUpdateResultInfo;
  static constexpr auto host_node = CU_GRAPH_NODE_TYPE_HOST;
};

#undef GRAPH_CALLS

using BothLibraries = testing::Types<Runtime, Driver>;
