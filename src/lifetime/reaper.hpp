// The one thread that lets go of things when the program makes no call. It lives only while it has
// work, and calls the driver no more once the process has begun to exit.
#pragma once

#include <atomic>

namespace hitch::device {

struct Chore {
  // Returns whether it should run again.
  bool (*run)();
  std::atomic<bool> is_due{false};
  std::atomic<bool> is_listed{false};
  Chore* next = nullptr;
};

// Has the chore run soon, and then every millisecond until it is done. Calls no driver function.
void ask_reaper(Chore& chore) noexcept;

}  // namespace hitch::device
