// The places to look in, in order.
#pragma once

#include <string>
#include <vector>

#include "discovery/finding.hpp"
#include "discovery/machine.hpp"
#include "discovery/variables.hpp"

namespace hitch::discovery {

struct Place {
  Tier tier = Tier::usual_folders;
  std::string source;
  // Neither need exist.
  std::vector<std::string> folders;
  std::vector<std::string> files;
  // The path that someone gave for the sake of CUDA, and so should hear about if it holds none.
  std::string given_path;
};

// All but the pin. `notes` gains what was odd about the variables.
std::vector<Place> places_for(Component component, const Machine& machine, const Settings& settings,
                              Notes& notes);

// The files that the system loader tries for a bare name, in order, with a library's own search
// path if it has one. They need not exist.
std::vector<std::string> loader_paths(const std::string& name, const Machine& machine,
                                      std::string_view run_path = {});

// The folders in an RPATH or RUNPATH of the program.
std::vector<std::string> run_path_folders(std::string_view list, const Machine& machine);

// The folders that hold the whole system's libraries.
std::vector<std::string> system_folders(const Machine& machine);

}  // namespace hitch::discovery
