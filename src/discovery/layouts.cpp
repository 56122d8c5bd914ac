#include "discovery/layouts.hpp"

#include <algorithm>
#include <utility>

#include "platform/files.hpp"
#include "platform/paths.hpp"

namespace hitch::discovery {
namespace {

enum class On : std::uint8_t { all, any_linux, x86_linux, arm_linux, windows };

// In a pattern, a part that ends in '*' matches any ending, and in '#' one that starts with a
// digit.
struct Row {
  Layout layout;
  On on;
  std::string_view pattern;
};

constexpr Row rows[] = {
    {Layout::toolkit_libraries, On::all, ""},
    {Layout::toolkit_libraries, On::any_linux, "lib64"},
    {Layout::toolkit_libraries, On::all, "lib"},  // conda, Nix, Arch
    {Layout::toolkit_libraries, On::x86_linux, "targets/x86_64-linux/lib"},
    {Layout::toolkit_libraries, On::arm_linux, "targets/sbsa-linux/lib"},
    {Layout::toolkit_libraries, On::arm_linux, "targets/aarch64-linux/lib"},  // Jetson
    {Layout::toolkit_libraries, On::x86_linux, "lib/x86_64-linux-gnu"},       // Debian's /usr
    {Layout::toolkit_libraries, On::arm_linux, "lib/aarch64-linux-gnu"},
    {Layout::toolkit_libraries, On::any_linux, "cuda/lib64"},  // a release of the HPC SDK
    {Layout::toolkit_libraries, On::any_linux, "cuda/#/lib64"},
    {Layout::toolkit_libraries, On::windows, "bin/x64"},     // CUDA 13
    {Layout::toolkit_libraries, On::windows, "bin/x86_64"},  // its wheels
    {Layout::toolkit_libraries, On::windows, "bin"},
    {Layout::toolkit_libraries, On::windows, "Library/bin/x64"},  // conda
    {Layout::toolkit_libraries, On::windows, "Library/bin"},

    {Layout::other_libraries, On::any_linux, "nvvm/lib64"},
    {Layout::other_libraries, On::all, "extras/CUPTI/lib64"},
    {Layout::other_libraries, On::any_linux,
     "../../math_libs/lib64"},  // the HPC SDK, from cuda/X.Y
    {Layout::other_libraries, On::any_linux, "math_libs/lib64"},
    {Layout::other_libraries, On::any_linux, "math_libs/#/lib64"},
    {Layout::other_libraries, On::any_linux, "comm_libs/nccl/lib"},
    {Layout::other_libraries, On::windows, "nvvm/bin/x64"},
    {Layout::other_libraries, On::windows, "nvvm/bin"},
    {Layout::other_libraries, On::windows, "Library/nvvm/bin/x64"},  // conda
    {Layout::other_libraries, On::windows, "Library/nvvm/bin"},
    {Layout::other_libraries, On::all, "lib/#"},  // an archive with a folder for each CUDA major
    {Layout::other_libraries, On::windows, "bin/#"},

    {Layout::compat_drivers, On::any_linux, "compat"},
    {Layout::compat_drivers, On::any_linux, "cuda-compat"},  // conda

    {Layout::python_packages, On::any_linux, "lib/python#/site-packages"},
    {Layout::python_packages, On::any_linux, "lib64/python#/site-packages"},
    {Layout::python_packages, On::any_linux, "lib/python#/dist-packages"},  // Debian
    {Layout::python_packages, On::windows, "Lib/site-packages"},
    {Layout::python_packages, On::windows, "Python#/site-packages"},  // the user's

    {Layout::wheel_libraries, On::any_linux, "nvidia/cu#/lib"},  // CUDA 13
    {Layout::wheel_libraries, On::windows, "nvidia/cu#/bin/x86_64"},
    {Layout::wheel_libraries, On::windows, "nvidia/cu#/bin/x64"},
    {Layout::wheel_libraries, On::windows, "nvidia/cu#/bin"},

    {Layout::own_wheel_libraries, On::any_linux, "lib"},
    {Layout::own_wheel_libraries, On::windows, "bin"},
    {Layout::own_wheel_libraries, On::any_linux, "lib64"},  // NVVM
    {Layout::own_wheel_libraries, On::all, ""},             // TensorRT

    {Layout::headers, On::all, "include"},  // a bundle
    {Layout::headers, On::all, "../include"},
    {Layout::headers, On::x86_linux, "../targets/x86_64-linux/include"},  // conda
    {Layout::headers, On::arm_linux, "../targets/sbsa-linux/include"},
    {Layout::headers, On::arm_linux, "../targets/aarch64-linux/include"},
    {Layout::headers, On::any_linux, "../include/cuda"},       // Fedora
    {Layout::headers, On::all, "../../cuda_runtime/include"},  // wheels of 11 and 12
    {Layout::headers, On::all, "../../include"},               // Debian, and bin/x64

    {Layout::more_headers, On::all, "cccl"},  // CUDA 13
    {Layout::more_headers, On::all, "../../cuda_cccl/include"},
    {Layout::more_headers, On::all, "../../cuda_nvcc/include"},
    {Layout::more_headers, On::all, "../../curand/include"},
    {Layout::more_headers, On::windows, "targets/x64"},  // conda
    {Layout::more_headers, On::windows, "targets/x64/cccl"},

    {Layout::static_libraries, On::any_linux, "../lib64"},
    {Layout::static_libraries, On::all, "../lib"},
    {Layout::static_libraries, On::windows, "../lib/x64"},

    {Layout::provided_drivers, On::any_linux, "usr/lib/wsl/lib"},
    {Layout::provided_drivers, On::any_linux, "usr/lib/wsl/drivers/nv*"},  // among hundreds
    {Layout::provided_drivers, On::arm_linux, "usr/lib/aarch64-linux-gnu/tegra"},
    {Layout::provided_drivers, On::arm_linux, "usr/lib/aarch64-linux-gnu/nvidia"},

    {Layout::drivers, On::any_linux, "run/opengl-driver/lib"},                    // NixOS
    {Layout::drivers, On::x86_linux, "usr/lib/x86_64-linux-gnu/nvidia/current"},  // Debian
    {Layout::drivers, On::arm_linux, "usr/lib/aarch64-linux-gnu/nvidia/current"},
    {Layout::drivers, On::any_linux, "usr/local/nvidia/lib64"},  // containers
    {Layout::drivers, On::any_linux, ".singularity.d/libs"},     // Apptainer
    {Layout::drivers, On::any_linux, "usr/lib64-nvidia"},        // Colab
    {Layout::drivers, On::windows, "NVIDIA Corporation/NVSMI"},  // NVML, with older drivers

    {Layout::system_libraries, On::x86_linux, "usr/lib/x86_64-linux-gnu"},
    {Layout::system_libraries, On::arm_linux, "usr/lib/aarch64-linux-gnu"},
    {Layout::system_libraries, On::any_linux, "usr/lib64"},
    {Layout::system_libraries, On::any_linux, "usr/lib"},

    {Layout::shared_folders, On::any_linux, "usr/bin"},
    {Layout::shared_folders, On::any_linux, "usr/local/bin"},
    {Layout::shared_folders, On::any_linux, "usr/local/lib"},
    {Layout::shared_folders, On::any_linux, "usr/local/lib64"},

    {Layout::toolkits, On::any_linux, "usr/local/cuda"},
    {Layout::toolkits, On::any_linux, "usr/local/cuda-#"},
    {Layout::toolkits, On::any_linux, "opt/cuda"},
    {Layout::toolkits, On::any_linux, "opt/cuda-#"},
    {Layout::toolkits, On::x86_linux, "opt/nvidia/hpc_sdk/Linux_x86_64/#"},
    {Layout::toolkits, On::arm_linux, "opt/nvidia/hpc_sdk/Linux_aarch64/#"},
    {Layout::toolkits, On::windows, "NVIDIA GPU Computing Toolkit/CUDA/v#"},

    {Layout::separate_libraries, On::x86_linux, "usr/lib/x86_64-linux-gnu/libcutensor/#"},
    {Layout::separate_libraries, On::x86_linux, "usr/lib/x86_64-linux-gnu/libcudss/#"},
    {Layout::separate_libraries, On::x86_linux, "usr/lib/x86_64-linux-gnu/libcusparseLt/#"},
    {Layout::separate_libraries, On::arm_linux, "usr/lib/aarch64-linux-gnu/libcutensor/#"},
    {Layout::separate_libraries, On::arm_linux, "usr/lib/aarch64-linux-gnu/libcudss/#"},
    {Layout::separate_libraries, On::arm_linux, "usr/lib/aarch64-linux-gnu/libcusparseLt/#"},
    {Layout::separate_libraries, On::windows, "NVIDIA/CUDNN/v#/bin/#/x64"},
    {Layout::separate_libraries, On::windows, "NVIDIA/CUDNN/v#/bin/#"},
    {Layout::separate_libraries, On::windows, "NVIDIA/CUDNN/v#/bin"},
    {Layout::separate_libraries, On::windows, "NVIDIA cuDSS/v#/bin/#"},
    {Layout::separate_libraries, On::windows, "NVIDIA cuTENSOR/v#/bin/#"},

    {Layout::python_installations, On::any_linux, "usr/local"},
};

bool applies(On on, const Machine& machine) {
  if (on == On::all) return true;
  if (machine.is_windows()) return on == On::windows;
  const bool is_arm = machine.processor == platform::Processor::aarch64;
  return on == On::any_linux || on == (is_arm ? On::arm_linux : On::x86_linux);
}

void add_matches(const std::string& folder, std::string_view part, std::vector<std::string>& out) {
  const std::string_view prefix = part.substr(0, part.size() - 1);
  std::vector<std::string> names = platform::list_folder(folder, prefix);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    const char next = name[prefix.size()];
    if (part.ends_with('*') || (next >= '0' && next <= '9')) {
      out.push_back(platform::join_path(folder, name));
    }
  }
}

std::vector<std::string> expand(const std::string& base, std::string_view pattern) {
  std::vector<std::string> paths{base};
  while (!pattern.empty() && !paths.empty()) {
    const std::string_view part = pattern.substr(0, pattern.find('/'));
    pattern.remove_prefix(std::min(part.size() + 1, pattern.size()));
    if (part.ends_with('*') || part.ends_with('#')) {
      for (const std::string& path : std::exchange(paths, {})) add_matches(path, part, paths);
      continue;
    }
    for (std::string& path : paths) {
      path = part == ".." ? std::string(platform::parent_folder(path))
                          : platform::join_path(path, part);
    }
  }
  return paths;
}

}  // namespace

std::vector<std::vector<std::string>> folder_groups(Layout layout, const std::string& base,
                                                    const Machine& machine) {
  std::vector<std::vector<std::string>> groups;
  for (const Row& row : rows) {
    if (row.layout == layout && applies(row.on, machine)) {
      groups.push_back(expand(base, row.pattern));
    }
  }
  return groups;
}

std::vector<std::string> folders(Layout layout, const std::string& base, const Machine& machine) {
  std::vector<std::string> all;
  for (std::vector<std::string>& group : folder_groups(layout, base, machine)) {
    for (std::string& folder : group) all.push_back(std::move(folder));
  }
  return all;
}

}  // namespace hitch::discovery
