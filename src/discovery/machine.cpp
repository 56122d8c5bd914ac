#include "discovery/machine.hpp"

#include <algorithm>
#include <array>

#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "platform/immortal.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"

namespace hitch::discovery {
namespace {

// Files under /proc claim a size of 0, so this reads without asking.
std::string read_start(const std::string& path) {
  std::error_code error;
  const auto file = platform::InputFile::open(path, error);
  if (!file) return {};
  std::string text(1024, '\0');
  text.resize(file->read_at(0, text.data(), text.size(), error));
  return text;
}

bool is_data_centre_gpu(std::string_view information) {
  constexpr std::array other_kinds{"GeForce", "TITAN", "Quadro", "RTX", "Unknown"};
  const std::string_view model = information.substr(0, information.find('\n'));
  return model.starts_with("Model:") &&
         std::ranges::none_of(other_kinds, [&](const char* kind) { return contains(model, kind); });
}

// They never change, and following their links takes many system calls.
struct OwnFiles {
  std::string library = platform::own_library_path();
  std::string program = platform::executable_path();
  platform::RunPaths run_paths = platform::program_run_paths();
};

}  // namespace

std::string Machine::variable(const std::string& name) const {
  return read_variable ? read_variable(name.c_str()).value_or("") : "";
}

std::string Machine::path_variable(const std::string& name) const {
  return is_privileged ? "" : variable(name);
}

std::string Machine::rooted(std::string_view path) const {
  return std::string(root).append(path);
}

bool Machine::has(std::string_view well_known_path) const {
  return !is_windows() &&
         platform::file_status(rooted(well_known_path)).type != platform::FileType::missing;
}

Machine this_machine() {
  Machine machine;
  machine.read_variable = platform::variable;
  if (machine.is_windows()) machine.variable_names = platform::variable_names();
  machine.is_privileged = platform::is_privileged();
  machine.loaded_libraries = platform::loaded_library_paths();
  const OwnFiles& own = platform::immortal<OwnFiles>();
  machine.own_library = own.library;
  // Whoever starts a privileged program chooses the name that it is started by.
  if (!machine.is_privileged) {
    machine.program_paths = {platform::invoked_path(), own.program};
    machine.run_paths = own.run_paths;
  }
  machine.system_folder = platform::system_folder();
  machine.glibc_release = platform::glibc_release();
  return machine;
}

std::string parse_kernel_module_release(std::string_view text) {
  std::string_view line = text.substr(0, text.find('\n'));
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find(' '));
    if (dotted_numbers(word).size() >= 2) return std::string(word);
    line.remove_prefix(std::min(word.size() + 1, line.size()));
  }
  return {};
}

std::string kernel_module_release(const Machine& machine) {
  if (machine.is_windows()) return {};
  return parse_kernel_module_release(read_start(machine.rooted("/proc/driver/nvidia/version")));
}

bool has_kernel_module(const Machine& machine) {
  return machine.has("/proc/driver/nvidia") || is_tegra(machine);
}

bool is_wsl(const Machine& machine) {
  return machine.has("/usr/lib/wsl");
}

bool is_tegra(const Machine& machine) {
  return machine.processor == platform::Processor::aarch64 &&
         (machine.has("/etc/nv_tegra_release") || machine.has("/usr/lib/aarch64-linux-gnu/tegra") ||
          machine.has("/usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1.1"));
}

std::optional<bool> supports_compat_driver(const Machine& machine) {
  const std::string folder = machine.rooted("/proc/driver/nvidia/gpus/");
  const std::vector<std::string> gpus = platform::list_folder(folder);
  if (gpus.empty()) return std::nullopt;
  return std::ranges::all_of(gpus, [&](const std::string& gpu) {
    return is_data_centre_gpu(read_start(folder + gpu + "/information"));
  });
}

}  // namespace hitch::discovery
