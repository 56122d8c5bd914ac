// The stream captures that cuhitch has begun and not yet ended. All of this needs the stream's
// context current.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "device/context.hpp"

namespace hitch::device {

// A lease that the recorded work needs, and the object that it is held for.
struct Kept {
  const Object* needed;
  Lease<Object> lease;
};

struct Capture {
  // The driver's number, which the streams that join the capture share.
  std::uint64_t id = 0;
  const void* origin = nullptr;
  std::vector<Kept> kept;
};

struct CaptureState {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
};

Result<CaptureState> capture_state(CUstream stream);

// While this is 0, a launch need not ask whether its stream is being captured.
extern constinit std::atomic<std::size_t> open_capture_count;

Result<> remember_capture(CUstream origin);

// The caller lets go of the leases, since that may unload a module and so must not hold the lock.
Capture take_capture(CUstream origin);

// Runs `edit` under the lock, if the stream is being captured and that capture is remembered.
void edit_capture(CUstream stream, const std::function<void(Capture&)>& edit);

// The driver's graph, which is needed only until it is instantiated.
struct DestroyGraph {
  void operator()(CUgraph graph) const;
};
using Recording = std::unique_ptr<std::remove_pointer_t<CUgraph>, DestroyGraph>;

Result<Recording> end_recording(CUstream stream);

// Ends the capture that began on this stream, if there is one, and drops what it recorded.
void abandon_capture(CUstream stream);

}  // namespace hitch::device
