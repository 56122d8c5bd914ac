// Streams, and the two ways in which a call uses a stream's handle.
#pragma once

#include <cuhitch/types.h>

#include "device/context.hpp"

namespace hitch::device {

class Stream final : public ContextObject {
 public:
  static constexpr HandleKind kind = HandleKind::stream;

  using ContextObject::ContextObject;

  CUstream native = nullptr;
  bool is_owned = false;
  // Of an owned stream. Asking the driver for them during a capture would spoil it.
  std::uint32_t flags = 0;
  std::int32_t priority = 0;

 private:
  Result<> release_native() override;
};

// Keeps a stream alive. The default stream needs no lease.
struct StreamUse {
  Lease<Stream> stream;

  [[nodiscard]] CUstream native() const { return stream ? stream->native : nullptr; }
};

[[gnu::cold, gnu::noinline]] Failure explain_unusable_stream(cuhitch_stream handle,
                                                             const Context& context);

// For a call that has entered another object's context, such as a launch: the stream must be of
// that context. Takes no lock and calls no driver function.
inline Result<StreamUse> use_stream(const ContextScope& scope, cuhitch_stream handle) {
  if (handle == 0) return StreamUse{};
  StreamUse use{Lease<Stream>(handle)};
  if (!use.stream || use.stream->context() != scope.context()) [[unlikely]] {
    return explain_unusable_stream(handle, scope.context());
  }
  return use;
}

struct StreamScope {
  StreamUse use;
  ContextScope scope;

  [[nodiscard]] CUstream native() const { return use.native(); }
};

// For a call that runs in the stream's context. Stream 0 is that of `fallback`, or if that is null
// of the thread's context, under the rule of ContextScope::enter_current.
Result<StreamScope> enter_stream(cuhitch_stream handle, const Context* fallback = nullptr);

// The outcome of a query: leaves `done` as it is for "not yet", which is no failure.
Result<> write_progress(const char* function, CUresult code, std::int32_t* done);

// Whether work queued there would be recorded into a graph, or spoil such a recording.
Result<bool> is_capturing(CUstream native);

}  // namespace hitch::device
