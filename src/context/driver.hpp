// Whether this process may call the driver, and what its devices are.
#pragma once

#include <atomic>
#include <cstdint>

#include "status/result.hpp"

namespace hitch::device {

enum class DriverState : std::uint8_t { unused, starting, ready, forked, exiting };

extern constinit std::atomic<DriverState> driver_state;

// The slow side of initialise().
[[gnu::cold]] Result<> start_driver();

// Initialises the driver, once. Fails in a child forked after that, and once the process exits.
inline Result<> initialise() {
  if (driver_state.load(std::memory_order_acquire) == DriverState::ready) [[likely]] {
    return {};
  }
  return start_driver();
}

// Whether initialise() would succeed. Where it can, it finds out without spoiling a later fork.
bool is_available();

// All of these initialise the driver, and none creates a context.
Result<std::int32_t> device_count();
Result<> require_device(std::int32_t device);
Result<std::int32_t> device_attribute(std::int32_t device, std::int32_t attribute);

// Whether the driver and the device can allocate and free in a stream's order.
bool has_pools(std::int32_t device);

// Ten times the major and the minor: 90 for sm_90.
Result<std::int32_t> compute_capability(std::int32_t device);

// The newest CUDA that the driver supports, such as 12040. Only after initialise() has succeeded.
std::int32_t driver_version();

}  // namespace hitch::device
