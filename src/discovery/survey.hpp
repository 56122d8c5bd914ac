// Finds every file that could be one library, and checks it. Loads nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "discovery/finding.hpp"
#include "discovery/machine.hpp"
#include "discovery/variables.hpp"

namespace hitch::discovery {

struct Survey {
  // One for each file, however many names and places lead to it.
  std::vector<Finding> findings;
  Notes notes;
  // The variable or the call that pins the library; empty if none does. A pin without a finding
  // says "none".
  std::string pinned_by;
};

Survey survey(Component component, const Machine& machine, const Settings& settings);

// True for "none", however it is spelt.
bool means_none(std::string_view pin);

// Such a pin names no file, so a survey passes over it.
bool means_builtin(Component component, std::string_view pin);

struct Pin {
  // Empty if there is none.
  std::string value;
  const char* source;
};

Pin pin_of(Component component, const Machine& machine, const Settings& settings);

}  // namespace hitch::discovery
