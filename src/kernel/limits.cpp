#include "kernel/limits.hpp"

namespace hitch {
namespace {

Result<> check_extent(const char* what, std::size_t axis, std::uint32_t size, std::uint32_t most,
                      std::string_view kernel) {
  if (size >= 1 && size <= most) return {};
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the ", what, " for ", kernel, " is ", size, " along ",
              std::string_view("xyz").substr(axis, 1), "; the device takes 1 to ", most,
              size == 0 ? ". A division that gives the size must round up" : "");
}

}  // namespace

Failure explain_shape(const cuhitch_launch_config& config, const LaunchLimits& limits,
                      std::string_view kernel) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    HITCH_TRY(check_extent("grid", axis, config.grid[axis], limits.grid[axis], kernel));
    HITCH_TRY(check_extent("block", axis, config.block[axis], limits.block[axis], kernel));
  }
  const bool is_kernel_limit = limits.kernel_threads < limits.device_threads;
  return fail(
      CUHITCH_ERROR_OUT_OF_RANGE, "the block for ", kernel, " has ", threads_in_block(config),
      " threads; ",
      is_kernel_limit ? "the kernel's registers or __launch_bounds__ allow" : "the device allows",
      " at most ", limits.kernel_threads);
}

Result<> check_shared_memory(std::uint32_t size, const LaunchLimits& limits,
                             std::string_view kernel) {
  if (size <= limits.dynamic_shared_memory()) return {};
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, kernel, " cannot have ", size,
              " bytes of dynamic shared memory, only ", limits.dynamic_shared_memory(),
              ": the device gives a block ", limits.shared_memory,
              ", and the kernel's own variables take ", limits.static_shared_memory);
}

}  // namespace hitch
