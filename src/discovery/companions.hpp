// The files that belong with a library: NVRTC's builtins, and a driver's compilers.
#pragma once

#include <string>
#include <vector>

#include "discovery/finding.hpp"
#include "discovery/machine.hpp"

namespace hitch::discovery {

// Finds NVRTC's builtins anew, and takes its minor from the builtins if it has none.
// Gives it a flaw if it would open damaged builtins, or another release's.
void find_companions(Finding& nvrtc, const Machine& machine);

// The sound libraries beside a driver with which it compiles PTX, each after those that it needs. A
// forward-compatibility driver ships its own, and cannot work with the host's.
std::vector<std::string> driver_compilers(const Finding& driver, const Machine& machine);

}  // namespace hitch::discovery
