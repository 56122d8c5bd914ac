// How large a launch may be. The driver refuses a larger one without saying why.
#pragma once

#include <cuhitch/kernel.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "status/result.hpp"

namespace hitch {

struct LaunchLimits {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  // In a block. The kernel's is the lower if it uses many registers or has __launch_bounds__.
  std::uint32_t kernel_threads = 0;
  std::uint32_t device_threads = 0;
  // What a block may have at most, and the part of it that the kernel's own variables take.
  std::uint32_t shared_memory = 0;
  std::uint32_t static_shared_memory = 0;
  // 90 for sm_90.
  std::uint32_t capability = 0;

  [[nodiscard]] std::uint32_t dynamic_shared_memory() const {
    return shared_memory > static_shared_memory ? shared_memory - static_shared_memory : 0;
  }
};

inline std::uint64_t threads_in_block(const cuhitch_launch_config& config) {
  return std::uint64_t{config.block[0]} * config.block[1] * config.block[2];
}

inline bool has_valid_shape(const cuhitch_launch_config& config, const LaunchLimits& limits) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // 0 wraps around.
    if (config.grid[axis] - 1 >= limits.grid[axis]) return false;
    if (config.block[axis] - 1 >= limits.block[axis]) return false;
  }
  return threads_in_block(config) <= limits.kernel_threads;
}

// Which limit a grid or a block passes.
[[gnu::cold, gnu::noinline]] Failure explain_shape(const cuhitch_launch_config& config,
                                                   const LaunchLimits& limits,
                                                   std::string_view kernel);

Result<> check_shared_memory(std::uint32_t size, const LaunchLimits& limits,
                             std::string_view kernel);

}  // namespace hitch
