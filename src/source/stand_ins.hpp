// NVRTC has no standard library. These stand in for the headers of it that kernels include.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hitch::source {

// A stand-in is a header in memory, named by this and its standard name.
inline constexpr std::string_view stand_in_prefix = "cuhitch-std/";

std::vector<std::string_view> stand_in_names();
bool is_stand_in(std::string_view name);

// These take one of those names.
std::string stand_in_text(std::string_view name);
bool stand_in_needs_cccl(std::string_view name);

// What nvcc gives every source, such as INFINITY and M_PI. It includes nothing.
std::string_view math_constants();

// CUDA's own cuda.h with its functions declared for the device, since NVRTC refuses the host's.
std::string driver_header_for_device(std::string text);

}  // namespace hitch::source
