// Turns a code that a slot returned into words, and into the thread's last error.
#pragma once

#include "api/slot_ids.hpp"

namespace hitch::dispatch {

// Records the failure of an exported call, and gives back the code.
[[gnu::cold]] int report(int code, Slot slot) noexcept;

}  // namespace hitch::dispatch
