// Opens one file, after those that it needs. Never initialises CUDA.
#pragma once

#include <optional>
#include <vector>

#include "discovery/search.hpp"
#include "platform/library.hpp"

namespace hitch::loader {

struct Opened {
  void close();

  platform::Library library;
  // What the library needs or opens later by bare name, and so finds only if it is open.
  std::vector<platform::Library> companions;
};

// What a search for a library's needs goes by.
struct Surroundings {
  const discovery::Machine& machine;
  const discovery::Settings& settings;
  const discovery::Settled& settled;
};

// Updates the finding with the library's own answers. If it turns out to have a flaw, nothing is
// left loaded.
std::optional<Opened> open_finding(discovery::Finding& finding, const Surroundings& surroundings);

}  // namespace hitch::loader
