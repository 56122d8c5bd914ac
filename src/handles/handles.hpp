// Checked handles. A handle holds a kind, a slot and that slot's generation, so a made-up, stale or
// wrong-kind number is told from a live one. Nothing here takes a lock, so it is safe across fork.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "status/result.hpp"

namespace hitch {

enum class HandleKind : std::uint8_t {
  buffer = 1,
  event,
  graph,
  kernel,
  linker,
  module,
  pool,
  program,
  report,
  stream,
};

// What a handle stands for. Each subclass T has `static constexpr HandleKind kind`.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  // Gives back what the driver lent, and may wait for queued work. Runs in the call that destroys
  // the handle, unless the object is leased then.
  virtual Result<> release() { return {}; }

  // Runs instead for garbage, and when the last lease of a destroyed object ends. So as not to
  // wait, it may put `self` aside to be released later.
  virtual void discard(std::unique_ptr<Object> self) { static_cast<void>(self->release()); }

  // Whether discard() could wait for queued work after all, if it ran now.
  [[nodiscard]] virtual bool discard_may_wait() const { return false; }
};

namespace handles {

struct Slot;

// The kind that a number claims to be of.
HandleKind kind_of(std::uint64_t handle);

// Null unless the handle is live and of this kind.
Slot* acquire(std::uint64_t handle, HandleKind kind, Object*& object) noexcept;
void add_lease(Slot* slot) noexcept;
void end_lease(Slot* slot) noexcept;
Result<> end_lease_and_release(Slot* slot);
[[gnu::cold]] Failure explain_invalid(std::uint64_t handle, HandleKind kind);

Result<std::uint64_t> insert(HandleKind kind, std::unique_ptr<Object> object);
Result<> erase(std::uint64_t handle, HandleKind kind);
// Like erase, for a handle of any kind, whose object is discarded.
Result<> drop(std::uint64_t handle);
// False for a handle that is not live.
bool drop_may_wait(std::uint64_t handle);
// Like erase, but waits for every lease to end and then releases, for as long as `may_wait` allows.
Result<> erase_and_wait(std::uint64_t handle, HandleKind kind, bool (*may_wait)(const Object&));

}  // namespace handles

// Keeps an object from being released, even if its handle is destroyed meanwhile. It may be kept
// for long: that is how one object holds another alive.
template <class T>
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept
      : slot_(std::exchange(other.slot_, nullptr)),
        object_(std::exchange(other.object_, nullptr)) {}
  Lease& operator=(Lease&& other) noexcept {
    std::swap(slot_, other.slot_);
    std::swap(object_, other.object_);
    return *this;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (slot_ != nullptr) handles::end_lease(slot_);
  }

  // Empty if the handle is not a live T.
  explicit Lease(std::uint64_t handle) { slot_ = handles::acquire(handle, T::kind, object_); }

  // Another lease, even if the handle has been destroyed since. This one must not be empty.
  [[nodiscard]] Lease<Object> share() const {
    Lease<Object> other;
    handles::add_lease(slot_);
    other.slot_ = slot_;
    other.object_ = object_;
    return other;
  }

  // Ends the lease in a call that may wait: if it was the last, the object is released at once.
  Result<> release() {
    handles::Slot* slot = std::exchange(slot_, nullptr);
    return slot != nullptr ? handles::end_lease_and_release(slot) : Result<>();
  }

  explicit operator bool() const { return slot_ != nullptr; }
  T& operator*() const { return *static_cast<T*>(object_); }
  T* operator->() const { return static_cast<T*>(object_); }

 private:
  template <class>
  friend class Lease;

  handles::Slot* slot_ = nullptr;
  Object* object_ = nullptr;
};

template <class T>
Result<Lease<T>> lease(std::uint64_t handle) {
  Lease<T> held(handle);
  if (!held) return handles::explain_invalid(handle, T::kind);
  return held;
}

// Gives the object a handle. If that fails, the object is released.
template <class T>
Result<> publish(std::unique_ptr<T> object, std::uint64_t* output) {
  HITCH_LET(handle, handles::insert(T::kind, std::move(object)));
  *output = handle;
  return {};
}

// Ends the handle, whether or not the release succeeds. 0 is accepted.
template <class T>
Result<> destroy(std::uint64_t handle) {
  return handles::erase(handle, T::kind);
}

}  // namespace hitch
