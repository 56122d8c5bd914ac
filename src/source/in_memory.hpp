// Giving NVRTC in memory what it cannot read from a file.
#pragma once

#include "source/dependencies.hpp"

namespace hitch::source {

// The request with more headers: the stand-ins, the files that need it, and the files that include
// those. NVRTC finds such headers by their exact names alone, so the includes that lead to them are
// rewritten.
Request with_files_in_memory(const Request& request, const Dependencies& dependencies,
                             platform::System system = platform::this_system);

}  // namespace hitch::source
