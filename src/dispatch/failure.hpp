// Turns a code that a slot returned into words, and into the thread's last error.
#pragma once

#include <cuhitch/status.h>

#include "api/slot_ids.hpp"
#include "discovery/candidate.hpp"

namespace hitch::dispatch {

constexpr std::int32_t domain_of(Component component) {
  if (component == Component::driver) return CUHITCH_DOMAIN_DRIVER;
  return component == Component::runtime ? CUHITCH_DOMAIN_RUNTIME : CUHITCH_DOMAIN_NVRTC;
}

// Records the failure of an exported call, and gives back the code.
[[gnu::cold]] int report(int code, Slot slot) noexcept;

}  // namespace hitch::dispatch
