// The two launches. On cuhitch's own streams they take no lock and, for up to 32 arguments,
// allocate nothing.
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
