// nvJitLink, which optimizes across its inputs and needs no GPU.
#pragma once

#include <span>
#include <string>

#include "image/device_code.hpp"
#include "image/image.hpp"

namespace hitch {

// An Image's kind for LTO IR, which only a compile makes.
inline constexpr std::int32_t lto_image = -1;

// `purpose` is what needs it, such as "a program compiled with -dlto".
Result<> require_nvjitlink(std::string_view purpose);

// Fills in the cubin and the log of `code`, whose arch and nvrtc are given.
Result<> link_with_nvjitlink(std::span<const Image> inputs,
                             std::span<const std::string> more_options, DeviceCode& code);

}  // namespace hitch
