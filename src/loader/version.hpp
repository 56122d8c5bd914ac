// Asks an open library what it is. Never initialises CUDA.
#pragma once

#include "discovery/finding.hpp"
#include "platform/library.hpp"

namespace hitch::loader {

// Updates the candidate's version and CUDA major. `driver` is the loaded driver's version.
discovery::Flaw ask_version(const platform::Library& library, Candidate& candidate, Version driver);

}  // namespace hitch::loader
