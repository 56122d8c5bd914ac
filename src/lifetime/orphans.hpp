// Pools and their memory outlive a reset, but only a living context can free them. Making one for
// that would take long and cost more memory than it frees, so they wait until there is one.
#pragma once

#include <cstdint>
#include <functional>

#include "status/result.hpp"

namespace hitch::device {

// Runs `release` in some context on the device, now and in each later release_orphans(), until it
// succeeds.
void add_orphan(std::int32_t device, std::function<Result<>()> release);

// One load if there are none. Never waits for a reset.
void release_orphans();

}  // namespace hitch::device
