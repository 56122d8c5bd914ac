// What recorded work needs, for as long as a graph can run it, whoever captured it. The driver lets
// memory be freed and code be unloaded under a graph.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "context/context.hpp"
#include "lifetime/tokens.hpp"

namespace hitch::device {

struct Kept {
  // In this order, so that whoever gets a token back finds the leases ended.
  std::vector<Token> tokens;
  std::unordered_map<const Object*, Lease<Object>> leases;

  void add(Lease<Object> lease) { leases.try_emplace(&*lease, std::move(lease)); }

  // Ends the leases, in a call that may wait.
  Result<> release();
};

// These need the stream's context current.

struct CaptureState {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  // The driver's number, which the streams that join the capture share.
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
};

Result<CaptureState> capture_state(CUstream stream);

// Whether work queued there would be recorded into a graph, or spoil such a recording.
Result<bool> is_capturing(CUstream stream);
// Whether it is in a capture that cuhitch began.
bool is_own_capture(CUstream stream);

// Takes what the capture does not have yet. Does nothing unless the stream is being captured.
void keep_for_capture(const Context& context, CUstream stream, Kept& kept);

// For a capture that cuhitch has just begun.
Result<> remember_capture(const Context& context, CUstream origin);

// For the one who ends a capture that began on this stream, and from then on knows best how long
// its graph lives. Nothing unless cuhitch began it.
std::optional<Kept> take_capture(CUstream origin, const CaptureState& state);

// Lets go of what was kept for graphs that are gone. Never waits for queued work.
void release_ended_captures();
// The same, and also for contexts that are gone.
void release_lost_captures();

// The driver's graph, which is needed only until it is instantiated.
struct DestroyGraph {
  void operator()(CUgraph graph) const;
};
using Recording = std::unique_ptr<std::remove_pointer_t<CUgraph>, DestroyGraph>;

Result<Recording> end_recording(CUstream stream);

}  // namespace hitch::device
