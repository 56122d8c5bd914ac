// NVRTC's options: what the user's mean to cuhitch, and the list that NVRTC gets.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "discovery/candidate.hpp"
#include "source/request.hpp"
#include "status/result.hpp"

namespace hitch::compiler {

using source::Options;

// Knows every spelling that NVRTC takes. Of two architectures or dialects, the later wins.
Result<Options> parse_options(std::span<const std::string> words);

// The whole list for this NVRTC, with the defaults.
std::vector<std::string> nvrtc_arguments(const Options& options, const std::string& arch,
                                         Version nvrtc,
                                         const std::vector<std::string>& toolkit_dirs);

}  // namespace hitch::compiler
