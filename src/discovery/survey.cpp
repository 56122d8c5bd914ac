#include "discovery/survey.hpp"

#include <algorithm>
#include <set>

#include "discovery/belonging.hpp"
#include "discovery/companions.hpp"
#include "discovery/header_sets.hpp"
#include "discovery/layouts.hpp"
#include "discovery/library_file.hpp"
#include "discovery/library_name.hpp"
#include "discovery/places.hpp"
#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

using platform::FileType;
using Identity = decltype(platform::FileStatus::identity);

bool passes_through(const Finding& finding, std::string_view folder_name) {
  for (std::string_view path : {finding.candidate.path.c_str(), finding.real_path.c_str()}) {
    if (platform::file_name(platform::parent_folder(path)) == folder_name) return true;
  }
  return false;
}

bool is_in_target(const Finding& finding, std::string_view target) {
  const std::string_view folder = platform::parent_folder(finding.real_path);
  return platform::file_name(platform::parent_folder(folder)) == target;
}

// A link may claim any name, so the name inside the file settles the major. The longest file name
// that agrees with it tells the rest.
void identify(Finding& finding, const LibraryFile& file, const Machine& machine) {
  Candidate& candidate = finding.candidate;
  const auto own = parse_library_name(file.soname, machine.system);
  if (own && (own->component != candidate.component || own->is_builtins)) {
    finding.flaw = {Flaw::Kind::broken, "it is another library: " + file.soname};
    return;
  }
  if (own) candidate.version = own->version;
  for (const std::string* path : {&finding.real_path, &candidate.path}) {
    const auto name = parse_library_name(platform::file_name(*path), machine.system);
    if (!name || name->component != candidate.component) continue;
    if (finding.release.empty()) finding.release = name->release;
    Version& version = candidate.version;
    if (version.major == 0 || (version.minor < 0 && version.major == name->version.major)) {
      version = name->version;
    }
  }
}

Finding examine(Component component, std::string path, const Place& place, const Machine& machine) {
  Finding finding;
  finding.real_path = platform::real_path(path).value_or(path);
  finding.candidate.component = component;
  finding.candidate.path = std::move(path);
  finding.candidate.source = place.source;
  finding.tier = place.tier;
  const LibraryFile file = inspect_library(finding.candidate.path, machine);
  // An upgrade may remove the file of a loaded library, which the system still knows by its name.
  const bool is_loaded = place.tier == Tier::process &&
                         std::ranges::count(machine.loaded_libraries, finding.candidate.path) != 0;
  if (!is_loaded) finding.flaw = file.flaw;
  identify(finding, file, machine);
  // A pinned stub is told by its answers.
  if (!finding.flaw && place.tier != Tier::pin && passes_through(finding, "stubs")) {
    finding.flaw = {Flaw::Kind::stub, "it is a stub, which serves only for linking"};
  }
  if (finding.flaw) return finding;
  Version& version = finding.candidate.version;
  const LibraryRow& row = row_of(component);
  if (!row.is_core && !row.is_from_driver) find_belonging(finding, file, machine);
  if (component == Component::nvrtc) find_companions(finding, machine);
  // Asked for its version, cudart 11 would initialise CUDA.
  if (component == Component::runtime && version == Version{11}) {
    version = version_of_headers(finding.candidate, machine).value_or(version);
  }
  return finding;
}

bool is_compat_driver(const Finding& driver) {
  // NVIDIA's containers link it as compat/lib/libcuda.so.1.
  return passes_through(driver, "compat") || passes_through(driver, "cuda-compat") ||
         is_in_target(driver, "compat");
}

// It may be known by another name or from an earlier place, so the files themselves are compared.
bool is_on_loader_path(const Finding& driver, const Machine& machine) {
  if (machine.is_windows()) return false;
  const Identity identity = platform::file_status(driver.real_path).identity;
  return std::ranges::any_of(loader_paths("libcuda.so.1", machine), [&](const std::string& path) {
    return platform::file_status(path).identity == identity;
  });
}

// NVIDIA's recipe for a compat driver is to put its folder first in LD_LIBRARY_PATH.
bool is_requested(const Finding& compat, const std::vector<Finding>& drivers,
                  const Machine& machine) {
  if (is_wsl(machine) || !supports_compat_driver(machine).value_or(true)) return false;
  const std::vector<int> release = dotted_numbers(compat.release);
  // Only a Jetson's drivers do not name their release.
  if (release.empty() && !is_tegra(machine)) return false;
  const auto is_no_older = [&](const std::string& other) {
    return !release.empty() && dotted_numbers(other) >= release;
  };
  const auto is_newer_host = [&](const Finding& driver) {
    return !driver.is_compat && !driver.flaw && is_no_older(driver.release);
  };
  if (is_no_older(kernel_module_release(machine)) || std::ranges::any_of(drivers, is_newer_host))
    return false;
  for (const std::string& folder : paths_in("LD_LIBRARY_PATH", machine, nullptr)) {
    const platform::FileStatus first =
        platform::file_status(platform::join_path(folder, "libcuda.so.1"));
    if (first.type != FileType::missing)
      return first.identity == platform::file_status(compat.real_path).identity;
  }
  return false;
}

void classify_drivers(std::vector<Finding>& drivers, const Machine& machine) {
  if (drivers.empty()) return;
  std::set<Identity> provided;
  if (is_wsl(machine) || is_tegra(machine)) {
    for (const auto& folder : folders(Layout::provided_drivers, machine.rooted("/"), machine)) {
      provided.insert(platform::file_status(folder).identity);
    }
  }
  for (Finding& driver : drivers) {
    const std::string folder(platform::parent_folder(driver.real_path));
    driver.is_guest_driver =
        !provided.empty() && !provided.contains(platform::file_status(folder).identity);
    if (driver.candidate.component != Component::driver) continue;
    driver.is_compat = is_compat_driver(driver);
    driver.is_on_loader_path = (driver.is_compat || driver.flaw.kind == Flaw::Kind::dangerous) &&
                               is_on_loader_path(driver, machine);
    // Images ship one whether or not the host has a GPU, and it would hide that there is no driver.
    const bool was_put_there = driver.tier <= Tier::given || driver.tier == Tier::system_loader;
    if (driver.is_compat && !driver.flaw && !was_put_there && !has_kernel_module(machine)) {
      driver.flaw = {Flaw::Kind::unsuitable,
                     "it is a forward-compatibility driver, and NVIDIA's kernel module is absent"};
    }
  }
  const bool compat_comes_first = std::ranges::any_of(
      drivers, [](const Finding& driver) { return driver.is_compat && driver.is_on_loader_path; });
  for (Finding& driver : drivers) {
    driver.needs_own_compilers = driver.is_compat || compat_comes_first;
    driver.is_requested_compat =
        driver.is_compat && driver.is_on_loader_path && is_requested(driver, drivers, machine);
  }
}

void classify_arm_builds(std::vector<Finding>& findings, const Machine& machine) {
  const bool on_tegra = is_tegra(machine);
  for (Finding& finding : findings) {
    const bool is_for_tegra = is_in_target(finding, "aarch64-linux");
    const bool is_trusted = finding.tier <= Tier::given && !is_in_target(finding, "sbsa-linux");
    finding.is_for_other_board = on_tegra ? !is_for_tegra && !is_trusted : is_for_tegra;
  }
}

// A part that is opened later fails inside its library, where nothing tells why.
void note_executable_stacks(Survey& survey, const Machine& machine) {
  if (dotted_numbers(machine.glibc_release) < std::vector{2, 41}) return;
  for (const Finding& library : survey.findings) {
    if (library.flaw || row_of(library.candidate.component).is_core) continue;
    std::vector<std::string> paths = kin_of(library, machine);
    paths.push_back(library.real_path);
    for (const std::string& path : paths) {
      if (!inspect_library(path, machine).wants_executable_stack) continue;
      survey.notes.push_back(concat(path, " asks for an executable stack, which glibc ",
                                    machine.glibc_release,
                                    " refuses; run \"patchelf --clear-execstack\" on it, or set "
                                    "GLIBC_TUNABLES=glibc.rtld.execstack=2"));
    }
  }
}

// Gathers the files of one library from place after place.
class Collector {
 public:
  Collector(Component component, const Machine& machine, Survey& survey)
      : component_(component),
        machine_(machine),
        survey_(survey),
        probed_(usual_names(component, machine.system)) {
    for (const std::string& folder : system_folders(machine)) {
      const platform::FileStatus status = platform::file_status(folder);
      if (status.type == FileType::folder) crowded_.insert(status.identity);
    }
    // Where a container's hook failed to run ldconfig, the driver has no other name.
    const LibraryRow& row = row_of(component);
    const std::string release = row.is_from_driver ? kernel_module_release(machine) : "";
    if (!release.empty()) probed_.push_back(concat(row.linux_stem, ".so.", release));
  }

  void visit(const Place& place, std::size_t index) {
    bool holds_cuda = false;
    std::vector<std::string> paths;
    for (const std::string& file : place.files) {
      if (is_wanted(platform::file_name(file))) paths.push_back(absolute_path(file));
    }
    for (const std::string& folder : place.folders) holds_cuda |= scan(folder, paths);
    // Of several names for one file, the development link is the least telling.
    std::ranges::stable_partition(paths, [](const auto& path) { return !path.ends_with(".so"); });
    for (std::string& path : paths) {
      const platform::FileStatus status = platform::file_status(path);
      const bool is_new = status.type == FileType::missing ? missing_.insert(path).second
                                                           : files_.insert(status.identity).second;
      if (!is_new) continue;
      survey_.findings.push_back(examine(component_, std::move(path), place, machine_));
      survey_.findings.back().place = index;
    }
    if (!holds_cuda && !place.given_path.empty() && row_of(component_).is_core &&
        component_ != Component::driver) {
      survey_.notes.push_back(
          concat(place.source, " names ", place.given_path, ", which holds no CUDA library"));
    }
  }

 private:
  [[nodiscard]] bool is_wanted(std::string_view name) const {
    const auto parsed = parse_library_name(name, machine_.system);
    return parsed && parsed->component == component_ && !parsed->is_builtins;
  }

  // Adds the library's files in the folder, and says whether it may hold any of CUDA's.
  bool scan(const std::string& folder, std::vector<std::string>& paths) {
    const platform::FileStatus status = platform::file_status(folder);
    if (status.type != FileType::folder) return false;
    const auto [entry, is_new] = folders_.try_emplace(status.identity, false);
    if (!is_new) return entry->second;
    const bool is_crowded = crowded_.contains(status.identity);
    std::vector<std::string> names = is_crowded ? probe(folder) : platform::list_folder(folder);
    std::erase_if(names,
                  [&](const auto& name) { return !parse_library_name(name, machine_.system); });
    std::ranges::sort(names);
    for (const std::string& name : names) {
      if (is_wanted(name)) paths.push_back(platform::join_path(folder, name));
    }
    return entry->second = is_crowded || !names.empty();
  }

  // Listing the thousands of files in a system folder would take longer than all the rest.
  [[nodiscard]] std::vector<std::string> probe(const std::string& folder) const {
    std::vector<std::string> names;
    for (const std::string& name : probed_) {
      if (platform::file_status(platform::join_path(folder, name)).type != FileType::missing) {
        names.push_back(name);
      }
    }
    return names;
  }

  Component component_;
  const Machine& machine_;
  Survey& survey_;
  std::vector<std::string> probed_;
  std::set<Identity> crowded_;
  std::map<Identity, bool> folders_;
  std::set<Identity> files_;
  std::set<std::string> missing_;
};

std::string pin_in_variable(const char* variable, const Machine& machine) {
  std::string value = machine.path_variable(variable);
  const bool is_exact =
      platform::is_absolute(value) && platform::file_status(value).type != FileType::missing;
  return is_exact ? value : tidy_path(value, machine);
}

Survey survey_pin(Component component, const std::string& pin, const char* source,
                  const Machine& machine) {
  Survey result{{}, {}, source};
  if (means_none(pin)) return result;
  const Place place{Tier::pin, source, {}, {}, {}};
  const bool is_bare = platform::parent_folder(pin).empty();
  Finding& finding = result.findings.emplace_back(
      examine(component, is_bare ? std::string() : absolute_path(pin), place, machine));
  if (is_bare) {
    finding.candidate.path = pin;
    finding.flaw = {Flaw::Kind::broken, "a bare name is not looked up; give the file's path"};
  }
  finding.is_compat = component == Component::driver && is_compat_driver(finding);
  finding.needs_own_compilers = finding.is_compat;
  return result;
}

}  // namespace

bool means_none(std::string_view pin) {
  return lower_case(unwrapped(pin)) == "none";
}

bool means_builtin(Component component, std::string_view pin) {
  return component == Component::runtime && lower_case(unwrapped(pin)) == builtin_path;
}

Pin pin_of(Component component, const Machine& machine, const Settings& settings) {
  if (const auto pin = settings.pins.find(component); pin != settings.pins.end())
    return {pin->second, "cuhitch_library_pin"};
  const char* variable = row_of(component).pin_variable;
  return {pin_in_variable(variable, machine), variable};
}

Survey survey(Component component, const Machine& machine, const Settings& settings) {
  const Pin pin = pin_of(component, machine, settings);
  if (!pin.value.empty() && !means_builtin(component, pin.value))
    return survey_pin(component, pin.value, pin.source, machine);
  Survey result;
  if (machine.is_privileged) {
    result.notes.emplace_back(
        "the process is privileged, so variables that name paths are ignored");
  }
  const std::vector<Place> places = places_for(component, machine, settings, result.notes);
  Collector collector(component, machine, result);
  for (std::size_t index = 0; index < places.size(); ++index) collector.visit(places[index], index);
  note_executable_stacks(result, machine);
  if (row_of(component).is_from_driver) {
    classify_drivers(result.findings, machine);
  } else if (machine.processor == platform::Processor::aarch64) {
    classify_arm_builds(result.findings, machine);
  }
  return result;
}

}  // namespace hitch::discovery
