// Captures that cuhitch begins, and the graphs made of them.
#pragma once

#include <cuhitch/types.h>

#include <memory>

#include "context/lock_order.hpp"
#include "lifetime/block.hpp"
#include "lifetime/capture.hpp"

namespace hitch {

class Graph final : public device::Block {
 public:
  static constexpr HandleKind kind = HandleKind::graph;

  using Block::Block;

  Result<> release() override;
  void discard(std::unique_ptr<Object> self) override;
  [[nodiscard]] bool discard_may_wait() const override { return true; }

  CUgraphExec native = nullptr;
  device::Kept kept;
  // The driver's graphs are not safe to use from two threads at once.
  device::OrderedMutex mutex{device::LockRank::graph};

 private:
  Result<> release_native() override;
  Result<> destroy_native();
};

Result<> begin_capture(cuhitch_stream stream);
Result<std::unique_ptr<Graph>> end_capture(cuhitch_stream stream);
Result<> launch_graph(const Lease<Graph>& graph, cuhitch_stream stream);

}  // namespace hitch
