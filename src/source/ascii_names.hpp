// On Windows, NVRTC finds no file whose name is not ASCII, not even one that it is given in memory.
// So it gets such names escaped.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "source/request.hpp"

namespace hitch::source {

// Escapes the names of the source and the headers, and the includes that spell them. Gives nothing
// if all are ASCII.
std::optional<Request> with_ascii_names(const Request& request);

// Undoes that in NVRTC's log.
std::string with_real_names(std::string_view log);

}  // namespace hitch::source
