// Source as people save it, turned into the one form that NVRTC reads rightly.
#pragma once

#include <string>
#include <string_view>

#include "status/result.hpp"

namespace hitch::source {

// Drops a byte order mark, turns UTF-16 into UTF-8 and every line end into LF. Other bytes stay, so
// that a Latin-1 string keeps its value. Refuses a NUL, at which NVRTC would silently stop.
Result<std::string> decode_source(std::string_view bytes, std::string_view name);

// False if NVRTC would read these bytes from a file as it reads their decoded form.
bool needs_decoding(std::string_view bytes);

bool is_ascii(std::string_view text);

}  // namespace hitch::source
