// A precompiled header for the edit-and-run loop. NVRTC can use one only in the process that made
// it, and making one doubles a compile. So it is made when the same heavy includes come a second
// time.
#pragma once

#include <string>

#include "compiler/nvrtc.hpp"

namespace hitch::compiler {

// As generate_code(), with a watch. `scratch_path` is a free name in a private folder; nothing is
// left there.
Result<DeviceCode> generate_with_precompiled_header(const Setup& setup, const Request& request,
                                                    const std::string& scratch_path);

}  // namespace hitch::compiler
