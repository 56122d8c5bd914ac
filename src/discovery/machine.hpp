// All that the search knows besides files, as values, so that any machine can be described to it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/candidate.hpp"
#include "platform/library.hpp"
#include "platform/system.hpp"

namespace hitch::discovery {

// Its paths and lists are always written as on the running system, since the files are real.
struct Machine {
  // Empty if the variable is not set.
  [[nodiscard]] std::string variable(const std::string& name) const;
  // Empty in a privileged process too.
  [[nodiscard]] std::string path_variable(const std::string& name) const;
  // Where a well-known path such as "/usr/lib" is.
  [[nodiscard]] std::string rooted(std::string_view path) const;
  [[nodiscard]] bool has(std::string_view well_known_path) const;
  [[nodiscard]] bool is_windows() const { return system == platform::System::windows; }

  platform::System system = platform::this_system;
  platform::Processor processor = platform::this_processor;
  std::string root;
  std::function<std::optional<std::string>(const char*)> read_variable;
  // On Windows only, where some names hold a version.
  std::vector<std::string> variable_names;
  bool is_privileged = false;
  std::vector<std::string> loaded_libraries;
  std::string own_library;
  // The program as it was started, then with links followed.
  std::vector<std::string> program_paths;
  platform::RunPaths run_paths;
  std::string system_folder;
  // Such as "2.41"; empty where the C library is another.
  std::string glibc_release;
};

Machine this_machine();

// What the program has set. It wins over the variables.
struct Settings {
  std::map<Component, std::string> pins;
  std::vector<std::string> paths;
  std::vector<std::string> python_paths;
  std::optional<Version> cuda_version;
  // The only major of its own to take of a library.
  std::map<Component, int> majors;
  // While a library's needs are looked for: its installation, which comes before any other place.
  std::vector<std::string> near;
};

// The release of NVIDIA's loaded kernel module, such as "570.86.15"; empty if unknown.
std::string kernel_module_release(const Machine& machine);
// The same from the text of /proc/driver/nvidia/version.
std::string parse_kernel_module_release(std::string_view text);

bool has_kernel_module(const Machine& machine);
bool is_wsl(const Machine& machine);
bool is_tegra(const Machine& machine);

// Whether every GPU is of a kind that forward-compatibility drivers support; nothing if unknown.
std::optional<bool> supports_compat_driver(const Machine& machine);

}  // namespace hitch::discovery
