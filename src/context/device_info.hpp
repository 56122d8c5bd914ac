#pragma once

#include <cuhitch/device.h>

#include "status/result.hpp"

namespace hitch::device {

// Filled from attributes, whose numbers never change, unlike cudart's struct. Creates no context.
Result<cuhitch_device_info> describe_device(std::int32_t device);

}  // namespace hitch::device
