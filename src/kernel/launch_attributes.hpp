// The attributes of one launch: checked, and in the driver's form.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>

#include "dispatch/calls.hpp"
#include "kernel/kernel.hpp"

namespace hitch {

inline CUresult launch_plainly(const Kernel& kernel, const cuhitch_launch_config& config,
                               CUstream stream, void** values) {
  return HITCH_RAW(cuLaunchKernel, kernel.native, config.grid[0], config.grid[1], config.grid[2],
                   config.block[0], config.block[1], config.block[2], config.shared_memory, stream,
                   values, nullptr);
}

// All of it needs the kernel's context current.
class LaunchAttributes {
 public:
  static constexpr std::size_t known_count = 3;

  // Makes the checks that are cheap. The driver makes the others.
  static Result<LaunchAttributes> read(const Kernel& kernel, const cuhitch_launch_config& config);

  CUresult launch(const Kernel& kernel, const cuhitch_launch_config& config, CUstream stream,
                  void** values) const;

  // After the driver has refused a launch: the failure, if the cause is a cluster or a cooperative
  // grid. The kernel's own __cluster_dims__ count too.
  [[nodiscard]] Result<> explain(const Kernel& kernel, const cuhitch_launch_config& config,
                                 CUresult code) const;

 private:
  Result<> add(const Kernel& kernel, const cuhitch_launch_config& config,
               const cuhitch_launch_attribute& attribute);
  [[nodiscard]] const CUlaunchAttributeValue* find(CUlaunchAttributeID id) const;
  [[nodiscard]] CUlaunchConfig native(const cuhitch_launch_config& config, CUstream stream) const;

  std::array<CUlaunchAttribute, known_count> list_{};
  unsigned count_ = 0;
  // A bit for each id that was given, also with a value that turns it off.
  std::uint32_t seen_ = 0;
};

}  // namespace hitch
