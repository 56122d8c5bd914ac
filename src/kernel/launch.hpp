// The launch, with its checks and without. On cuhitch's own streams it takes no lock and, for
// up to 32 arguments, allocates nothing.
#pragma once

#include <cuhitch/kernel.h>

#include <cstdint>

#include "status/result.hpp"

namespace hitch {

Result<> launch(cuhitch_kernel handle, const cuhitch_launch_config* config,
                const cuhitch_argument* arguments, std::uint64_t count);

Result<> launch_unchecked(cuhitch_kernel handle, const cuhitch_launch_config* config,
                          void* const* values);

}  // namespace hitch
