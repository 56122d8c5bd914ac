// The graph calls, through the runtime and through the driver.
#include <algorithm>
#include <array>

#include "dispatch/both_libraries.hpp"
#include "dispatch/on_gpu.hpp"

namespace {

template <class Library>
class GraphsOnGpu : public OnGpu {
 protected:
  [[nodiscard]] int version() const {
    return std::is_same_v<Library, Driver> ? driver : std::min(runtime, driver);
  }
};
TYPED_TEST_SUITE(GraphsOnGpu, BothLibraries);

TYPED_TEST(GraphsOnGpu, EdgesAreAddedListedAndRemoved) {
  using L = TypeParam;
  CUgraph graph = nullptr;
  CUgraphNode first = nullptr;
  CUgraphNode second = nullptr;
  ASSERT_CUDA(L::create(&graph, 0));
  ASSERT_CUDA(L::add_empty_node(&first, graph, nullptr, 0));
  ASSERT_CUDA(L::add_empty_node(&second, graph, nullptr, 0));
  typename L::Edge edge{};
  ASSERT_CUDA(L::add_edges(graph, &first, &second, &edge, 1));

  CUgraphNode from = nullptr;
  CUgraphNode to = nullptr;
  std::size_t count = 1;
  edge.type = 1;
  ASSERT_CUDA(L::get_edges(graph, &from, &to, &edge, &count));
  EXPECT_EQ(from, first);
  EXPECT_EQ(to, second);
  EXPECT_EQ(edge.type, 0);
  ASSERT_CUDA(L::get_dependencies(second, &to, &edge, &count));
  EXPECT_EQ(to, first);
  ASSERT_CUDA(L::get_dependents(first, &from, nullptr, &count));
  EXPECT_EQ(from, second);

  ASSERT_CUDA(L::remove_edges(graph, &first, &second, &edge, 1));
  ASSERT_CUDA(L::get_edges(graph, nullptr, nullptr, nullptr, &count));
  EXPECT_EQ(count, 0U);
  ASSERT_CUDA(cuGraphDestroy(graph));
}

TYPED_TEST(GraphsOnGpu, ACaptureIsInspectedInstantiatedUpdatedAndRun) {
  using L = TypeParam;
  CUstream stream = this->stream;
  void* memory = nullptr;
  ASSERT_CUDA(cudaMalloc(&memory, 1));
  std::array<CUgraph, 2> graphs{};
  char value = 0;
  for (CUgraph& graph : graphs) {
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASSERT_CUDA(cudaMemsetAsync(memory, ++value, 1, stream));
    typename L::Status status{};
    ASSERT_CUDA(L::get_capture(stream, &status, nullptr, nullptr, nullptr, nullptr, nullptr));
    EXPECT_EQ(static_cast<int>(status), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    if (this->version() >= 11030) {
      const CUgraphNode* nodes = nullptr;
      const typename L::Edge* edges = nullptr;
      std::size_t count = 0;
      ASSERT_CUDA(L::get_capture(stream, &status, nullptr, &graph, &nodes, &edges, &count));
      ASSERT_EQ(count, 1U);
      CUgraphNode last = nodes[0];
      typename L::Edge edge = edges[0];
      ASSERT_CUDA(L::update_capture(stream, &last, &edge, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    }
    ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  }

  CUgraphExec exec = nullptr;
  ASSERT_CUDA(L::instantiate(&exec, graphs[0], 0));
  ASSERT_CUDA(cuGraphLaunch(exec, stream));
  EXPECT_EQ(this->template read<char>(memory), 1);
  typename L::UpdateInfo info{};
  ASSERT_CUDA(L::update(exec, graphs[1], &info));
  ASSERT_CUDA(cuGraphLaunch(exec, stream));
  EXPECT_EQ(this->template read<char>(memory), 2);

  CUgraphNode extra = nullptr;
  ASSERT_CUDA(L::add_empty_node(&extra, graphs[1], nullptr, 0));
  EXPECT_EQ(static_cast<int>(L::update(exec, graphs[1], &info)),
            CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  // Through CUDA 11's entry point, a newer driver gives the vaguer of these two reasons.
  const int reason = info.result;
  EXPECT_TRUE(reason == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED ||
              (reason == CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED && this->version() < 12000))
      << reason;
  ASSERT_CUDA(cuGraphExecDestroy(exec));
  for (CUgraph graph : graphs) ASSERT_CUDA(cuGraphDestroy(graph));
  ASSERT_CUDA(cudaFree(memory));
}

TYPED_TEST(GraphsOnGpu, ANodeIsAddedAndChangedByItsDescription) {
  using L = TypeParam;
  if (this->version() < 12020) {
    EXPECT_EQ(cuhitch_has_function("cudaGraphAddNode"), this->runtime >= 12020 ? 1 : 0);
    return;
  }
  std::array<int, 3> calls{};
  typename L::Node node = {};
  node.type = L::host_node;
  node.host.fn = [](void* counter) { ++*static_cast<int*>(counter); };
  node.host.userData = calls.data();
  CUgraph graph = nullptr;
  CUgraphNode added = nullptr;
  CUgraphExec exec = nullptr;
  ASSERT_CUDA(L::create(&graph, 0));
  ASSERT_CUDA(L::add_node(&added, graph, nullptr, nullptr, 0, &node));
  node.host.userData = &calls[1];
  ASSERT_CUDA(L::set_node(added, &node));
  if (this->version() >= 13020) {
    typename L::Node again = {};
    ASSERT_CUDA(L::get_node(added, &again));
    EXPECT_EQ(again.host.userData, &calls[1]);
  }
  ASSERT_CUDA(L::instantiate(&exec, graph, 0));
  ASSERT_CUDA(cuGraphLaunch(exec, this->stream));
  ASSERT_CUDA(cuStreamSynchronize(this->stream));
  node.host.userData = &calls[2];
  ASSERT_CUDA(L::set_node_of_exec(exec, added, &node));
  ASSERT_CUDA(cuGraphLaunch(exec, this->stream));
  ASSERT_CUDA(cuStreamSynchronize(this->stream));
  EXPECT_EQ(calls, (std::array{0, 1, 1}));
  ASSERT_CUDA(cuGraphExecDestroy(exec));
  ASSERT_CUDA(cuGraphDestroy(graph));
}

TYPED_TEST(GraphsOnGpu, AnAllocationNodeGetsAnAddress) {
  using L = TypeParam;
  if (this->version() < 11040) {
    EXPECT_EQ(cuhitch_has_function("cudaGraphAddMemAllocNode"), this->runtime >= 11040 ? 1 : 0);
    return;
  }
  typename L::Allocation node{};
  auto& pool = node.poolProps;
  pool.allocType = static_cast<decltype(pool.allocType)>(CU_MEM_ALLOCATION_TYPE_PINNED);
  pool.location.type = static_cast<decltype(pool.location.type)>(CU_MEM_LOCATION_TYPE_DEVICE);
  node.bytesize = 64;
  CUgraph graph = nullptr;
  CUgraphNode added = nullptr;
  ASSERT_CUDA(L::create(&graph, 0));
  ASSERT_CUDA(L::add_allocation_node(&added, graph, nullptr, 0, &node));
  EXPECT_TRUE(node.dptr);
  ASSERT_CUDA(cuGraphDestroy(graph));
}

constexpr const char* add_one = R"(.version 7.0
      .target sm_50
      .address_size 64
      .visible .entry k(.param .u64 p) {
        .reg .u64 a;
        ld.param.u64 a, [p];
        red.global.add.u32 [a], 1;
        ret;
      })";

TEST_F(OnGpu, AKernelNodeIsAddedReadAndChanged) {
  CUmodule module = nullptr;
  void* memory = nullptr;
  void* argument = static_cast<void*>(&memory);
  CUDA_KERNEL_NODE_PARAMS node{nullptr, 1, 1, 1, 2, 1, 1, 0, &argument, nullptr, nullptr, nullptr};
  ASSERT_CUDA(cuModuleLoadData(&module, add_one));
  ASSERT_CUDA(cuModuleGetFunction(&node.func, module, "k"));
  ASSERT_CUDA(cudaMalloc(&memory, sizeof(int)));
  ASSERT_CUDA(cudaMemset(memory, 0, sizeof(int)));

  CUgraph graph = nullptr;
  CUgraphNode added = nullptr;
  CUgraphExec exec = nullptr;
  ASSERT_CUDA(cuGraphCreate(&graph, 0));
  ASSERT_CUDA(cuGraphAddKernelNode(&added, graph, nullptr, 0, &node));
  node.blockDimX = 30;
  ASSERT_CUDA(cuGraphKernelNodeSetParams(added, &node));
  CUDA_KERNEL_NODE_PARAMS again{};
  ASSERT_CUDA(cuGraphKernelNodeGetParams(added, &again));
  EXPECT_EQ(again.blockDimX, 30U);
  ASSERT_CUDA(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  ASSERT_CUDA(cuGraphLaunch(exec, stream));
  node.blockDimX = 500;
  ASSERT_CUDA(cuGraphExecKernelNodeSetParams(exec, added, &node));
  ASSERT_CUDA(cuGraphLaunch(exec, stream));
  EXPECT_EQ(read<int>(memory), 530);

  ASSERT_CUDA(cuGraphExecDestroy(exec));
  ASSERT_CUDA(cuGraphDestroy(graph));
  ASSERT_CUDA(cudaFree(memory));
  ASSERT_CUDA(cuModuleUnload(module));
}

// Before 12.8 the runtime knows only the kernels that nvcc registered with it.
TEST_F(OnGpu, TheRuntimeDescribesAKernelOfALibrary) {
  cudaFuncAttributes attributes{};
  if (runtime < 12080 || driver < 12080) {
    EXPECT_NE(cudaFuncGetAttributes(&attributes, add_one), cudaSuccess);
    return;
  }
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  ASSERT_CUDA(cudaLibraryLoadData(&library, add_one, nullptr, nullptr, 0, nullptr, nullptr, 0));
  ASSERT_CUDA(cudaLibraryGetKernel(&kernel, library, "k"));
  ASSERT_CUDA(cudaFuncGetAttributes(&attributes, kernel));
  EXPECT_EQ(attributes.maxThreadsPerBlock, 1024);
  ASSERT_CUDA(cudaLibraryUnload(library));
}

}  // namespace
