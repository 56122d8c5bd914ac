// Which NVRTC compiles a request, for what, and with which of CUDA's headers.
#pragma once

#include <span>

#include "compiler/request.hpp"
#include "compiler/target.hpp"
#include "discovery/header_sets.hpp"

namespace hitch::compiler {

struct Plan {
  Target target;
  discovery::Headers headers;
};

// The first choice, which takes no look at the source.
Result<Plan> plan_compile(const Request& request, std::span<const Candidate> choices);

// An NVRTC that lacks headers which the request needs gives way to one that has them, or else
// unpacks its own. Only that last step loads a library, and only the first time.
std::optional<Plan> better_plan(const Request& request, const Plan& first,
                                std::span<const Candidate> choices);

// Whether it can unpack headers of its own.
bool bundles_headers(Version nvrtc);

}  // namespace hitch::compiler
