// How an adapter fails when an older version cannot honour an argument.
#pragma once

#include "api/slot_ids.hpp"

namespace hitch::dispatch {

void note_refusal(int code, const char* reason) noexcept;

// Gives back `code`, and makes `reason` part of the last error. The reason must be a literal, and
// names the argument and the version that would take it. The loaded version is added to it.
template <class Code>
[[gnu::cold]] Code refuse(Code code, const char* reason) noexcept {
  note_refusal(static_cast<int>(code), reason);
  return code;
}

// Why the thread's last call of this slot returned this code, or null if no adapter refused.
const char* refusal_of(Slot slot, int code) noexcept;

// The slot whose adapter has just been entered on this thread.
Slot adapting_slot() noexcept;

// Surrounds the call of an adapter, so that a refusal is never taken for that of another call.
class Adapting {
 public:
  explicit Adapting(Slot slot) noexcept;
  Adapting(const Adapting&) = delete;
  Adapting& operator=(const Adapting&) = delete;
  ~Adapting();

 private:
  Slot slot_;
};

}  // namespace hitch::dispatch
