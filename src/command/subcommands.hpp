// Each is defined in the file of its name.
#pragma once

#include <vector>

#include "arguments.hpp"

namespace command {

extern const Subcommand doctor;
extern const Subcommand which;
extern const Subcommand run;
extern const Subcommand compile;
extern const Subcommand cache;
extern const Subcommand toolkit;

// In the order of the help.
inline std::vector<const Subcommand*> subcommands() {
  return {&doctor, &which, &run, &compile, &cache, &toolkit};
}

}  // namespace command
