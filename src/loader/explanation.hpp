// A search in words: the failure when it finds nothing, and the log.
#pragma once

#include <string_view>

#include "discovery/search.hpp"
#include "status/result.hpp"

namespace hitch::loader {

// Says which files were passed over and why, and what to do.
Failure not_found(const discovery::Search& search);

// How to get the library, in the version that this search needs.
std::string installation_advice(const discovery::Search& search);

// A sentence to follow advice that names pip, unless the search covers that Python's packages.
const char* after_pip(const discovery::Search& search);

// In quotes, for a library whose row has a package. `options` is empty or ends with a space.
std::string pip_command(const discovery::Search& search, std::string_view options);

// These print only if the search is being logged.
void log_step(Component component, std::string_view step);
void log_verdicts(const discovery::Search& search);

// Why a search for the runtime came to the built-in one, and how to get NVIDIA's.
std::string advice_beside_builtin(const discovery::Search& search);

}  // namespace hitch::loader
