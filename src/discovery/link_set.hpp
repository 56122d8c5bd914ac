// For a program that finds NVIDIA's libraries through the system loader alone: which file each name
// should lead to. Loads nothing.
#pragma once

#include <map>
#include <string>

#include "discovery/search.hpp"

namespace hitch::discovery {

struct LinkSet {
  // From a name that the program may ask for to the file's path.
  std::map<std::string, std::string> links;
  // The searches of the libraries whose pins name files that cannot be used.
  std::vector<Search> bad_pins;
};

// Searches as `program` would if it used cuhitch. It is a path, a name on PATH, or empty.
LinkSet choose_links(const std::string& program, Machine machine, Settings settings,
                     const Settled& settled);

}  // namespace hitch::discovery
