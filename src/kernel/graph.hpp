// Captures, and the graphs made of them. The driver lets a module be unloaded under a graph that
// runs its code, so a capture collects a lease on each kernel that is launched into it.
#pragma once

#include <cuhitch/types.h>

#include <memory>
#include <mutex>
#include <vector>

#include "device/capture.hpp"
#include "kernel/kernel.hpp"

namespace hitch {

class Graph final : public device::ContextObject {
 public:
  static constexpr HandleKind kind = HandleKind::graph;

  using ContextObject::ContextObject;

  Result<> launch(cuhitch_stream stream);

  CUgraphExec native = nullptr;
  std::vector<device::Kept> kept;

 private:
  Result<> release_native() override;

  // The driver's graphs are not safe to use from two threads at once.
  std::mutex mutex_;
};

Result<> begin_capture(cuhitch_stream stream);
Result<std::unique_ptr<Graph>> end_capture(cuhitch_stream stream);

// Gives the lease to the stream's capture, if it has one. With the stream's context current.
[[gnu::cold, gnu::noinline]] void keep_for_capture(CUstream stream, Lease<Kernel>& kernel);

}  // namespace hitch
