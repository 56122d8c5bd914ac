// Streams, and the two ways in which a call uses a stream's handle.
#pragma once

#include <cuhitch/types.h>

#include "context/context.hpp"
#include "lifetime/capture.hpp"
#include "lifetime/ledger.hpp"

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
  // Once set it stays so. Until then a launch need not ask whether it is being recorded.
  std::atomic<bool> may_be_captured{false};
  // Null for a handle of the default stream.
  std::shared_ptr<Lane> lane;

  // With the context current, before the handle is published.
  void open_lane();

  Result<> release() override;
  void discard(std::unique_ptr<Object> self) override;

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

// Where a call has queued work, in the context that is current.
struct Queue {
  const Context& context;
  // Null for the default stream.
  Stream* stream;
  bool is_green;

  [[nodiscard]] CUstream native() const { return stream != nullptr ? stream->native : nullptr; }
};

inline Queue queue_of(const ContextScope& scope, const StreamUse& use) {
  return {scope.context(), use.stream ? &*use.stream : nullptr, scope.is_green()};
}

inline Queue queue_of(const StreamScope& stream) {
  return queue_of(stream.scope, stream.use);
}

// What has been queued, as far as the timeline cares.
enum class Work : std::uint8_t { without_buffers, with_buffers, free };

[[gnu::noinline]] bool note_any_work(const Queue& queue, Work work, Token* token = nullptr);

// To be called after work is queued, while its buffers are still leased. True if it was recorded
// into a graph instead, which must then be given what the work needs.
inline bool note_work(const Queue& queue, Work work) {
  const Stream* stream = queue.stream;
  if (work == Work::free ||
      (stream != nullptr ? stream->may_be_captured.load(std::memory_order_relaxed)
                         : queue.is_green)) [[unlikely]] {
    return note_any_work(queue, work);
  }
  Lane& lane =
      stream != nullptr ? *stream->lane : queue.context.record->ledger->timeline.default_lane;
  lane.has_unmarked_work.store(true, std::memory_order_release);
  return false;
}

// Keeps the token until the work now queued is done, or for the life of the graph that records it.
void keep_for_work(const Queue& queue, Token token);

// Before a call that may start a capture on the stream, which can then be marked no more.
void prepare_for_capture(const Queue& queue);

// The outcome of a query: leaves `done` as it is for "not yet", which is no failure.
Result<> write_progress(const char* function, CUresult code, std::int32_t* done);

// Whether work queued there would be recorded into a graph, or spoil such a recording.
Result<bool> is_capturing(CUstream native);

}  // namespace hitch::device
