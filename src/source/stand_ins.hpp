// NVRTC has no standard library. These stand in for the headers of it that kernels include, and for
// those of CUDA that it cannot compile.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "source/request.hpp"

namespace hitch::source {

// A stand-in is a header in memory, named by this and its standard name.
inline constexpr std::string_view stand_in_prefix = "cuhitch-std/";

std::vector<std::string_view> stand_in_names();
bool is_stand_in(std::string_view name);
bool is_c_stand_in(std::string_view name);
bool stand_in_needs_cccl(std::string_view name);
// Such a one only lets its include pass.
bool is_host_header(std::string_view name);
std::string stand_in_text(std::string_view name);

// CUDA's own cuda.h with its functions declared for the device, since NVRTC refuses the host's.
std::string driver_header_for_device(std::string text);

// What comes before every source.
SourceFile prelude();

// Each adds the stand-in, with its prefix, that nvcc's sources get this name from with no include.
void add_header_of_macro(std::string_view name, std::set<std::string>& headers);
void add_implied_headers(std::string_view name, std::set<std::string>& headers);

}  // namespace hitch::source
