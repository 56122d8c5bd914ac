// Large copies between pageable memory and a device. The driver stages them on one thread, whose
// memcpy is several times slower than the bus.
#pragma once

#include "context/context.hpp"

namespace hitch::device {

// No smaller copy gains.
inline constexpr std::uint64_t least_staged_size = std::uint64_t{8} << 20U;

struct StagedCopy {
  CUdeviceptr device = 0;
  char* host = nullptr;
  std::uint64_t size = 0;
  bool is_upload = false;
};

// Copies after the work on the current context's default stream, and waits. After false, for
// whatever reason, the driver must make the copy.
bool copy_staged(const Context& context, const StagedCopy& copy);

// Frees the pinned memory, unless a copy is using it. Waits for the work in its context.
Result<> release_staging();

}  // namespace hitch::device
