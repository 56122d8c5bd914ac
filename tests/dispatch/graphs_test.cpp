#include <array>

#include "dispatch/both_libraries.hpp"
#include "dispatch/recorded.hpp"

namespace recorded {
namespace {

template <class Library>
class Graphs : public testing::Test {
 protected:
  static std::string named(const std::string& call) { return Library::prefix + call; }

  CUgraph graph = id<CUgraph>(5);
  CUgraphExec exec = id<CUgraphExec>(9);
  CUgraphNode first = id<CUgraphNode>(1);
  CUgraphNode second = id<CUgraphNode>(2);
  CUstream capturing = id<CUstream>(1);
};
TYPED_TEST_SUITE(Graphs, BothLibraries);

TYPED_TEST(Graphs, TakePlainEdgesAndRefuseOthers) {
  using L = TypeParam;
  on({12020, 12020}, [this] {
    typename L::Edge edge{};
    EXPECT_TRUE(passed_on(L::add_edges(this->graph, &this->first, &this->second, &edge, 1),
                          this->named("GraphAddDependencies(5, 1, 2, 1)")));
    EXPECT_TRUE(passed_on(L::remove_edges(this->graph, &this->first, &this->second, nullptr, 1),
                          this->named("GraphRemoveDependencies(5, 1, 2, 1)")));
    EXPECT_TRUE(passed_on(L::update_capture(this->capturing, &this->second, &edge, 1, 3),
                          this->named("StreamUpdateCaptureDependencies(1, 2, 1, 3)")));
    edge.type = 1;
    EXPECT_TRUE(refused(L::add_edges(this->graph, &this->first, &this->second, &edge, 1), "12.3"));
    EXPECT_TRUE(
        refused(L::remove_edges(this->graph, &this->first, &this->second, &edge, 1), "12.3"));
    EXPECT_TRUE(refused(L::update_capture(this->capturing, &this->second, &edge, 1, 3), "12.3"));
  });
}

TYPED_TEST(Graphs, ListEdgesAsPlainWithinTheRoomGiven) {
  using L = TypeParam;
  on({11000, 11000}, [this] {
    std::array<CUgraphNode, 2> from{};
    std::array<CUgraphNode, 2> to{};
    auto edges = dirty<std::array<typename L::Edge, 3>>();
    std::size_t count = 2;
    EXPECT_TRUE(passed_on(L::get_edges(this->graph, from.data(), to.data(), edges.data(), &count),
                          this->named("GraphGetEdges(5, 2)")));
    EXPECT_EQ(to[1], id(42));
    EXPECT_EQ(edges[1].type, 0);
    EXPECT_EQ(edges[2].type, 0x5a);

    edges = dirty<decltype(edges)>();
    EXPECT_TRUE(passed_on(L::get_dependencies(this->first, from.data(), edges.data(), &count),
                          this->named("GraphNodeGetDependencies(1, 2)")));
    EXPECT_EQ(edges[0].type, 0);
    EXPECT_TRUE(passed_on(L::get_dependents(this->first, nullptr, nullptr, &count),
                          this->named("GraphNodeGetDependentNodes(1, 2)")));
    EXPECT_EQ(L::get_dependents(this->first, nullptr, edges.data(), &count), 1);
  });
}

TYPED_TEST(Graphs, DescribeACaptureAsFarAsTheVersionCan) {
  using L = TypeParam;
  typename L::Status status{};
  typename L::Id number = 0;
  CUgraph captured = nullptr;
  on({11000, 11000}, [&] {
    EXPECT_TRUE(passed_on(
        L::get_capture(this->capturing, &status, &number, nullptr, nullptr, nullptr, nullptr),
        this->named("StreamGetCaptureInfo(1)")));
    EXPECT_EQ(number, 77U);
    EXPECT_EQ(L::get_capture(nullptr, &status, nullptr, &captured, nullptr, nullptr, nullptr), 0);
    EXPECT_EQ(
        L::get_capture(this->capturing, &status, nullptr, &captured, nullptr, nullptr, nullptr),
        801);
  });
  on({11080, 11040}, [&] {
    const CUgraphNode* nodes = nullptr;
    const typename L::Edge* edges = nullptr;
    ASSERT_TRUE(passed_on(
        L::get_capture(this->capturing, &status, &number, &captured, &nodes, &edges, nullptr),
        this->named("StreamGetCaptureInfo_v2(1)")));
    EXPECT_EQ(captured, this->graph);
    EXPECT_EQ(nodes[1], id(42));
    EXPECT_EQ(edges[1].type, 0);
  });
}

TYPED_TEST(Graphs, AreInstantiatedWithFlagsOnlyWhereThereAreFlags) {
  using L = TypeParam;
  CUgraphExec made = nullptr;
  on({11000, 11000}, [&] {
    const char* call = std::is_same_v<L, Driver> ? "GraphInstantiate_v2(5, 0, 0, 0)"
                                                 : "GraphInstantiate(5, 0, 0, 0)";
    EXPECT_TRUE(passed_on(L::instantiate(&made, this->graph, 0), this->named(call)));
    EXPECT_EQ(made, this->exec);
    EXPECT_TRUE(refused(L::instantiate(&made, this->graph, 1), "11.4"));
  });
  on({11080, 11040}, [&] {
    EXPECT_TRUE(passed_on(L::instantiate(&made, this->graph, 1),
                          this->named("GraphInstantiateWithFlags(5, 1)")));
  });
}

TYPED_TEST(Graphs, ReportAFailedUpdateInTheNewStruct) {
  using L = TypeParam;
  on({11080, 11040}, [this] {
    auto info = dirty<typename L::UpdateInfo>();
    EXPECT_EQ(L::update(this->exec, this->graph, &info), 910);
    EXPECT_EQ(calls(), this->named("GraphExecUpdate(9, 5)"));
    EXPECT_EQ(info.result, 2);
    EXPECT_EQ(info.errorNode, id(41));
    EXPECT_EQ(info.errorFromNode, nullptr);
    EXPECT_EQ(L::update(this->exec, this->graph, nullptr), 1);
  });
}

TYPED_TEST(Graphs, RefuseNodeMembersThatTheVersionWouldIgnore) {
  using L = TypeParam;
  for (const int version : {12020, 12090, 13000}) {
    on({version, version}, [&] {
      typename L::Node node = {};
      node.type = L::host_node;
      typename L::Edge edge{};
      CUgraphNode added = nullptr;
      const auto add = [&] {
        return L::add_node(&added, this->graph, &this->first, &edge, 1, &node);
      };
      const bool is_plain_name = version == 13000 && std::is_same_v<L, Runtime>;
      const std::string with_edges =
          is_plain_name ? "GraphAddNode(5, 1, 0, 1, 3)" : "GraphAddNode_v2(5, 1, 0, 1, 3)";
      EXPECT_TRUE(passed_on(
          add(), this->named(version == 12020 ? "GraphAddNode(5, 1, 1, 3)" : with_edges)));
      EXPECT_TRUE(passed_on(L::set_node(added, &node), this->named("GraphNodeSetParams(43, 3)")));
      EXPECT_TRUE(passed_on(L::set_node_of_exec(this->exec, added, &node),
                            this->named("GraphExecNodeSetParams(9, 43, 3)")));

      node.host.syncMode = 1;
      EXPECT_TRUE(refused(add(), "syncMode needs CUDA 13.2"));
      EXPECT_TRUE(refused(L::set_node(added, &node), "syncMode"));
      EXPECT_TRUE(refused(L::set_node_of_exec(this->exec, added, &node), "syncMode"));

      node.host.syncMode = 0;
      edge.type = 1;
      EXPECT_EQ(add(), version == 12020 ? 801 : 0);
    });
  }
}

TYPED_TEST(Graphs, DescribeANodeWithZerosInTheNewerMembers) {
  using L = TypeParam;
  on({13020, 13020}, [this] {
    typename L::Node node = {};
    node.host.ctx = id<decltype(node.host.ctx)>(7);
    EXPECT_TRUE(passed_on(L::get_node(this->first, &node), this->named("GraphNodeGetParams(1)")));
    EXPECT_EQ(node.host.syncMode, static_cast<unsigned>(filled));
    EXPECT_EQ(node.host.ctx, nullptr);
  });
}

TYPED_TEST(Graphs, RefuseAnAllocationFromAPoolThatTheVersionCannotMake) {
  using L = TypeParam;
  on({12020, 12020}, [this] {
    typename L::Allocation node{};
    node.bytesize = 64;
    CUgraphNode added = nullptr;
    const auto add = [&] {
      return L::add_allocation_node(&added, this->graph, &this->first, 1, &node);
    };
    EXPECT_TRUE(passed_on(add(), this->named("GraphAddMemAllocNode(5, 1, 1, 64)")));
    node.poolProps.usage = 2;
    EXPECT_TRUE(refused(add(), "usage needs CUDA 12.6"));
  });
}

TEST(GraphFlags, OfZeroNeedNoNewerRuntime) {
  on({11000, 11000}, [] {
    cudaGraphExec_t made = nullptr;
    EXPECT_TRUE(passed_on(cudaGraphInstantiateWithFlags(&made, id<CUgraph>(5), 0),
                          "cudaGraphInstantiate(5, 0, 0, 0)"));
    EXPECT_TRUE(refused(cudaGraphInstantiateWithFlags(&made, id<CUgraph>(5), 1), "11.4"));
  });
}

TEST(KernelNodes, PassToADriverOf11WithoutTheirNewerMembers) {
  on({11000, 11040}, [] {
    auto* const after = id<CUgraphNode>(1);
    CUgraphNode added = nullptr;
    auto node = dirty<CUDA_KERNEL_NODE_PARAMS>();
    EXPECT_TRUE(
        passed_on(cuGraphKernelNodeGetParams(after, &node), "cuGraphKernelNodeGetParams(1)"));
    EXPECT_EQ(node.gridDimX, static_cast<unsigned>(filled));
    EXPECT_EQ(node.kern, nullptr);

    node.func = id<CUfunction>(6);
    node.extra = id<void**>(7);
    EXPECT_TRUE(passed_on(cuGraphAddKernelNode(&added, id<CUgraph>(5), &after, 1, &node),
                          "cuGraphAddKernelNode(5, 1, 1, 6, 7)"));
    EXPECT_TRUE(
        passed_on(cuGraphKernelNodeSetParams(added, &node), "cuGraphKernelNodeSetParams(43, 6)"));
    EXPECT_TRUE(passed_on(cuGraphExecKernelNodeSetParams(id<CUgraphExec>(9), added, &node),
                          "cuGraphExecKernelNodeSetParams(9, 43, 6)"));
    node.func = nullptr;
    node.kern = id<CUkernel>(8);
    EXPECT_TRUE(refused(cuGraphKernelNodeSetParams(added, &node), "kern needs CUDA 12.0"));
  });
}

}  // namespace
}  // namespace recorded
