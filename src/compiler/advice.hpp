// What to do about a compile that failed, where NVRTC's log leaves that unclear.
#pragma once

#include <string>
#include <string_view>

#include "compiler/request.hpp"
#include "discovery/header_sets.hpp"

namespace hitch::compiler {

// Clauses that each start with "; ".
std::string advise(std::string_view log, const Request& request, Version nvrtc,
                   const discovery::Headers& headers);

}  // namespace hitch::compiler
