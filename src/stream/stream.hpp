// Streams, and the two ways in which a call uses a stream's handle.
#pragma once

#include <cuhitch/types.h>

#include "lifetime/lifetime.hpp"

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
  // Null for a handle of the default stream.
  std::shared_ptr<Lane> lane;

  // With the context current, before the handle is published.
  void open_lane();

  [[nodiscard]] bool may_be_captured() const { return lane && lane->may_be_captured; }

  Result<> release() override;
  void discard(std::unique_ptr<Object> self) override;
  [[nodiscard]] bool discard_may_wait() const override { return is_owned && may_be_captured(); }

 private:
  Result<> release_native() override;
  void abandon_capture();

  // What a capture that was under way had kept.
  Kept abandoned_;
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

// The default stream, under any of its names, of the context that is current.
inline Queue default_queue(const Context& context, bool is_green) {
  return {context, nullptr, is_green ? nullptr : &ledger_of(context).timeline.default_lane};
}

inline Queue queue_of(const Context& context, bool is_green, const StreamUse& use) {
  if (!use.stream || !use.stream->lane) return default_queue(context, is_green);
  return {context, use.stream->native, use.stream->lane.get()};
}

inline Queue queue_of(const ContextScope& scope, const StreamUse& use) {
  return queue_of(scope.context(), scope.is_green(), use);
}

inline Queue queue_of(const StreamScope& stream) {
  return queue_of(stream.scope, stream.use);
}

// Before a call that may start a capture on the stream, which can then be marked no more.
void prepare_for_capture(const StreamUse& use);

// Makes later work on a stream wait for what is now queued on another, which is of the current
// context. It does nothing where the wait would spoil a capture. The default stream of another
// context has no name here, so that context is given with it.
Result<> put_behind(CUstream waiting, CUstream awaited, const Context* waiting_context = nullptr);

// Waits for a stream of the current context.
Result<> synchronize(const Context& context, CUstream stream);

// The context of another library's stream. The calling thread must have no scope.
Result<ContextScope> enter_context_of(CUstream native);

inline bool is_legacy_stream(CUstream native) {
  return native == nullptr || native == CU_STREAM_LEGACY;
}

// Refuses what is plainly no stream. Nothing more can be checked.
Result<> require_native(CUstream native);

// The outcome of a query: leaves `done` as it is for "not yet", which is no failure.
Result<> write_progress(const char* function, CUresult code, std::int32_t* done);

}  // namespace hitch::device
