#include "discovery/belonging.hpp"

#include <algorithm>
#include <set>

#include "discovery/library_name.hpp"
#include "discovery/places.hpp"
#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

using platform::file_name;
using platform::parent_folder;

// As deep as nvidia/cuda_nvcc/nvvm/lib64.
constexpr int wheel_depth = 4;

int only(const std::set<int>& majors) {
  return majors.size() == 1 ? *majors.begin() : 0;
}

std::string_view first_part(std::string_view path) {
  return path.substr(0, path.find('/'));
}

// Empty unless it is in a wheel.
std::string packages_of(const Candidate& library) {
  std::string_view folder = library.path;
  for (int depth = 0; depth < wheel_depth; ++depth) {
    folder = parent_folder(folder);
    const auto is_top = [&](const WheelFolder& wheel) {
      return wheel.component == library.component && first_part(wheel.path) == file_name(folder);
    };
    const std::string_view above = parent_folder(folder);
    if (file_name(folder) == "nvidia" ||
        (file_name(above) != "nvidia" && std::ranges::any_of(wheel_folders, is_top))) {
      return std::string(above);
    }
  }
  return {};
}

// As in nvidia/cu13/lib, libcutensor/12 and CUDNN/v9.1/bin/12.4.
int major_by_folder(std::string_view path) {
  for (int depth = 0; depth < 3; ++depth) {
    path = parent_folder(path);
    std::string_view name = file_name(path);
    take(name, "cu");
    const std::vector<int> numbers = dotted_numbers(name);
    if (!numbers.empty() && numbers[0] >= oldest_major && numbers[0] <= newest_major + 1)
      return numbers[0];
  }
  return 0;
}

// A system folder holds whatever was installed, of any release.
int major_by_runtime_beside(const Finding& library, const Machine& machine) {
  const std::string folder(parent_folder(library.real_path));
  if (std::ranges::count(system_folders(machine), folder) != 0) return 0;
  std::set<int> majors;
  // NVVM and CUPTI have folders of their own in a toolkit.
  for (const char* way : {".", "../../lib64", "../../../lib64", "../../bin", "../../../bin"}) {
    for (const LibraryFileName& file : library_file_names) {
      if (file.component != Component::runtime) continue;
      const std::string path = platform::join_path(platform::join_path(folder, way), file.name);
      if (platform::file_status(path).type != platform::FileType::missing)
        majors.insert(file.cuda_major);
    }
    const Component component = library.candidate.component;
    if (!majors.empty() || (component != Component::nvvm && component != Component::cupti)) break;
  }
  return only(majors);
}

struct Wheel {
  int cuda_major = 0;
  Version version;
};

// From the names of pip's records, such as nvidia_cudnn_cu12-9.1.0.70.dist-info.
std::vector<Wheel> wheels_of(const Candidate& library) {
  const std::string packages = packages_of(library);
  std::string_view folder;
  std::string path = library.path;
  std::ranges::replace(path, '\\', '/');
  for (const WheelFolder& row : wheel_folders) {
    if (row.component != library.component) continue;
    const bool is_its_own =
        first_part(row.path) == "nvidia" && contains(path, concat(row.path, "/"));
    if (folder.empty() || is_its_own) folder = row.path;
  }
  if (packages.empty() || folder.empty()) return {};
  // tensorrt_libs comes from tensorrt_cu13_libs, which has tensorrt_cu13 and others beside it.
  const std::string_view ending = folder.ends_with("_libs") ? "_libs" : "";
  folder.remove_suffix(ending.size());
  const std::string prefix =
      take(folder, "nvidia/") ? concat("nvidia_", first_part(folder)) : std::string(folder);
  std::vector<Wheel> wheels;
  for (const std::string& name : platform::list_folder(packages, prefix)) {
    std::string_view rest = std::string_view(name).substr(prefix.size());
    const int cuda_major = take(rest, "_cu") ? take_number(rest).value_or(0) : 0;
    if (!take(rest, ending)) continue;
    const auto major = take(rest, "-") ? take_number(rest) : std::nullopt;
    const auto minor = take(rest, ".") ? take_number(rest) : std::nullopt;
    if (major && minor && rest.ends_with(".dist-info"))
      wheels.push_back({cuda_major, {*major, *minor}});
  }
  return wheels;
}

}  // namespace

int major_by_needs(const LibraryFile& file, const Machine& machine) {
  for (const std::string& needed : file.needed) {
    const auto name = parse_library_name(needed, machine.system);
    const int major = name ? cuda_major_by_number(name->component, name->version.major) : 0;
    if (major != 0) return major;
  }
  return 0;
}

bool are_shipped_together(Component one, Component other) {
  const auto folder = [](Component component) {
    const auto row = std::ranges::find(wheel_folders, component, &WheelFolder::component);
    return std::string_view(row != wheel_folders.end() ? row->path : "");
  };
  const auto tells_version = [](Component component) {
    return row_of(component).version.form != VersionForm::none;
  };
  return tells_version(one) && tells_version(other) && !folder(one).empty() &&
         folder(one) == folder(other);
}

void find_belonging(Finding& library, const LibraryFile& file, const Machine& machine) {
  Candidate& candidate = library.candidate;
  Version& version = candidate.version;
  int major = cuda_major_by_number(candidate.component, version.major);
  if (major == 0) major = major_by_needs(file, machine);
  if (major == 0) major = major_by_folder(candidate.path);

  // A wheel without a suffix is of CUDA 13 or later, and lies in a folder that says so.
  std::vector<Wheel> wheels = wheels_of(candidate);
  std::erase_if(wheels, [&](const Wheel& wheel) {
    return wheel.cuda_major == 0 ? major < 13 : major != 0 && wheel.cuda_major != major;
  });
  const auto is_another = [&](const Wheel& wheel) { return wheel.version.major != version.major; };
  if (wheels.size() > 1) std::erase_if(wheels, is_another);
  if (wheels.size() == 1) {
    if (major == 0) major = wheels[0].cuda_major;
    if (version.minor < 0 && (version.major == 0 || !is_another(wheels[0])))
      version = wheels[0].version;
  }
  if (major == 0) major = major_by_runtime_beside(library, machine);
  candidate.cuda_major = major;
  if (row_of(candidate.component).has_cuda_numbering && version.major == 0) version.major = major;
}

std::vector<std::string> installation_of(const Finding& library) {
  std::vector<std::string> folders{std::string(parent_folder(library.real_path)),
                                   std::string(parent_folder(library.candidate.path))};
  if (std::string packages = packages_of(library.candidate); !packages.empty()) {
    folders.push_back(std::move(packages));
  }
  return folders;
}

std::vector<std::string> kin_of(const Finding& library, const Machine& machine) {
  const std::string folder(parent_folder(library.real_path));
  const std::string prefix = concat(row_of(library.candidate.component).linux_stem, "_");
  const std::string number = concat(".so.", library.candidate.version.major, ".");
  std::vector<std::string> paths;
  for (const std::string& name : platform::list_folder(folder, prefix)) {
    if (contains(name + ".", number) && !parse_library_name(name, machine.system))
      paths.push_back(platform::join_path(folder, name));
  }
  return paths;
}

std::vector<std::string> parts_of(const Finding& library, const Machine& machine) {
  const LibraryRow& row = row_of(library.candidate.component);
  const std::string_view prefix = machine.is_windows() ? row.windows_parts : row.linux_parts;
  if (prefix.empty()) return {};
  const int number = library.candidate.version.major;
  const std::string ending =
      machine.is_windows() ? concat("64_", number, ".dll") : concat(".so.", number);
  const std::string folder(parent_folder(library.real_path));
  std::vector<std::string> paths;
  for (const std::string& name : platform::list_folder(folder, prefix)) {
    if (lower_case(name).ends_with(ending)) paths.push_back(platform::join_path(folder, name));
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace hitch::discovery
