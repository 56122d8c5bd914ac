// The name under which a compile is cached: a digest of all that can change its outcome, but for
// the files that it reads. The entry lists those.
#pragma once

#include <string>

#include "compiler/plan.hpp"
#include "loader/libraries.hpp"

namespace hitch::compiler {

// Fails, with the reason, where that cannot be known. Loads no library.
Result<std::string> cache_key(const Request& request, const Plan& plan, const Candidate& nvrtc);

// False if its files have changed since it was loaded, as after an upgrade: the process goes on
// running the old code, which the key no longer describes.
bool is_as_loaded(const loader::LoadedLibrary& nvrtc);

}  // namespace hitch::compiler
