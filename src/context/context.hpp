// Contexts. The driver crashes on an object whose context was reset or destroyed, so every call
// that passes it one does so inside a ContextScope.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "context/context_registry.hpp"
#include "handles/handles.hpp"
#include "status/result.hpp"

namespace hitch::device {

// Makes a reset through cuhitch wait. For the length of one call only.
class ContextHold {
 public:
  // Takes no lock, and costs one cheap driver call. Waits only to see how a reset that is under way
  // ends. Fails after a fork, during exit, and with CUHITCH_ERROR_CONTEXT_LOST.
  static Result<ContextHold> take(const Context& context);

  // The usual case alone: empty unless the context is current, and the driver has ids.
  static ContextHold take_if_current(const Context& context) noexcept;

  explicit operator bool() const { return record_ != nullptr; }

  ContextHold() = default;
  ContextHold(ContextHold&& other) noexcept : record_(std::exchange(other.record_, nullptr)) {}
  ContextHold& operator=(ContextHold&& other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  ContextHold(const ContextHold&) = delete;
  ContextHold& operator=(const ContextHold&) = delete;
  ~ContextHold() {
    if (record_ != nullptr) end();
  }

 private:
  friend class ContextScope;

  // Empty if the context is known to be gone.
  static ContextHold take_unprobed(const Context& context) noexcept;
  void end() noexcept;

  ContextRecord* record_ = nullptr;
};

// By default, many calls on any thread spoil every stream capture in the process, among them a
// query, a wait, an allocation and a free. Not during this.
class RelaxedCapture {
 public:
  RelaxedCapture();
  RelaxedCapture(RelaxedCapture&& other) noexcept
      : other_(other.other_), is_swapped_(std::exchange(other.is_swapped_, false)) {}
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(RelaxedCapture&&) = delete;
  ~RelaxedCapture();

 private:
  CUstreamCaptureMode other_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool is_swapped_ = false;
};

// Holds a context and makes it current; the caller's is current again afterwards. It has a
// RelaxedCapture, so that no call of cuhitch's spoils another library's capture by its mode.
//
// A green context is its device's primary context with fewer resources: memory, code and events are
// the primary one's. So it has no Context of its own, and stays current in the primary one's scope.
class ContextScope {
 public:
  // An object's context. Like ContextHold::take it may be nested.
  static Result<ContextScope> enter(const Context& context);
  // The same, but never under a green context, whose streams end with it.
  static Result<ContextScope> enter_whole(const Context& context);

  // These four wait for a reset that is under way, which in turn waits for every scope and hold.
  // So the calling thread must have none.
  //
  // The thread's context. Without one, the primary context of device 0 becomes current for good,
  // as with cudart.
  static Result<ContextScope> enter_current();
  static Result<ContextScope> enter_primary(std::int32_t device);
  // The thread's context if it is on this device, otherwise the primary one.
  static Result<ContextScope> enter_on(std::int32_t device);
  // The context of another library's object.
  static Result<ContextScope> enter_native(CUcontext native);

  ContextScope(ContextScope&& other) noexcept
      : context_(other.context_),
        hold_(std::move(other.hold_)),
        relaxed_(std::move(other.relaxed_)),
        entry_(std::exchange(other.entry_, Entry::as_found)) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ContextScope& operator=(ContextScope&&) = delete;
  ~ContextScope() {
    if (entry_ == Entry::pushed) pop();
  }

  [[nodiscard]] const Context& context() const { return context_; }

  [[nodiscard]] bool is_green() const { return entry_ == Entry::green; }

  // For an object that a call uses beside the scope's own. Free if it is of the same context.
  [[nodiscard]] Result<ContextHold> also_hold(const Context& other) const {
    if (other == context_) [[likely]] {
      return ContextHold();
    }
    return ContextHold::take(other);
  }

 private:
  enum class Entry : std::uint8_t { as_found, pushed, green };

  ContextScope(const Context& context, ContextHold hold, Entry entry)
      : context_(context), hold_(std::move(hold)), entry_(entry) {}

  static Result<ContextScope> enter_any(const Context& context, bool keeps_green);
  static void pop() noexcept;

  Context context_;
  ContextHold hold_;
  RelaxedCapture relaxed_;
  Entry entry_;
};

// Runs `work` as a thread of this device would, and leaves the calling thread as it was.
Result<> as_thread_of(std::int32_t device, const std::function<Result<>()>& work);

// The base of every object that the driver made in a context.
class ContextObject : public Object {
 public:
  explicit ContextObject(const Context& context) : context_(context) {}

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] Result<ContextScope> enter() const { return ContextScope::enter(context_); }

  // Succeeds without release_native() after a fork or a reset and during exit. A device's fault
  // is no failure here either: the object goes when its context does.
  Result<> release() override;

 protected:
  // Runs in a scope of the context.
  virtual Result<> release_native() = 0;

  // Runs if that could not be done, for what would not go with the context.
  virtual void release_orphan() {}

 private:
  Context context_;
};

// For release_native(): blocks until the work queued in the current context is done. Unlike
// cuCtxSynchronize, it leaves a stream capture intact.
Result<> wait_for_queued_work();

}  // namespace hitch::device
