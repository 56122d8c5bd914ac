// Where installers put things. A new layout is a new row.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/machine.hpp"

namespace hitch::discovery {

// Each is a list of folders below some base.
enum class Layout : std::uint8_t {
  // Below the root of a toolkit or a conda environment.
  toolkit_libraries,
  // Further folders there, of libraries other than the runtime and NVRTC.
  other_libraries,
  compat_drivers,
  // Below a Python installation or environment, and below the user's base folder.
  python_packages,
  // Below a folder of Python packages.
  wheel_libraries,
  // Below the folder that a library has to itself among those packages.
  own_wheel_libraries,
  // From a folder of libraries. The first that holds CUDA's headers is the main one.
  headers,
  // From the main folder of headers.
  more_headers,
  static_libraries,
  // Below the root of the file system, or on Windows the folder of programs.
  provided_drivers,
  drivers,
  system_libraries,
  // Not searched: cuhitch may be installed in one, and then has nothing bundled beside it.
  shared_folders,
  toolkits,
  // Where the installers of libraries that are no part of a toolkit put them.
  separate_libraries,
  python_installations,
};

// The folders of a layout, in groups: the matches of one row share a group, in which the newer
// version wins. They need not exist.
std::vector<std::vector<std::string>> folder_groups(Layout layout, const std::string& base,
                                                    const Machine& machine);
std::vector<std::string> folders(Layout layout, const std::string& base, const Machine& machine);

}  // namespace hitch::discovery
