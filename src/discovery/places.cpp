#include "discovery/places.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "discovery/layouts.hpp"
#include "discovery/loader_cache.hpp"
#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"

namespace hitch::discovery {
namespace {

using platform::FileType;
using platform::join_path;
using Paths = std::vector<std::string>;

constexpr std::array toolkit_variables{"CUDA_HOME",        "CUDA_PATH",
                                       "CUDA_ROOT",        "CUDA_TOOLKIT_ROOT_DIR",
                                       "CUDAToolkit_ROOT", "NVHPC_ROOT"};

FileType type_of(const std::string& path) {
  return platform::file_status(path).type;
}

std::string parent_of(std::string_view path) {
  return std::string(platform::parent_folder(path));
}

void append(Paths& paths, Paths more) {
  for (std::string& path : more) paths.push_back(std::move(path));
}

// With the system's own separators.
std::string below(std::string base, std::string_view path) {
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    base = join_path(base, part);
    path.remove_prefix(std::min(part.size() + 1, path.size()));
  }
  return base;
}

bool is_named(std::string_view path, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, lower_case(platform::file_name(path))) != names.end();
}

// People point a variable at nvcc, at a library, or at the toolkit's bin or include folder.
std::string intended_root(std::string path) {
  if (type_of(path) != FileType::folder) path = parent_of(path);
  return is_named(path, {"bin", "include", "stubs", "libnvvp"}) ? parent_of(path) : path;
}

// The environments that the program may belong to. It need not have been activated.
Paths program_prefixes(const Machine& machine) {
  Paths prefixes;
  for (const std::string& program : machine.program_paths) {
    if (!platform::is_absolute(program)) continue;
    std::string prefix = parent_of(program);
    if (is_named(prefix, {"bin", "scripts"})) prefix = parent_of(prefix);
    if (prefixes.empty() || prefixes.back() != prefix) prefixes.push_back(std::move(prefix));
  }
  return prefixes;
}

bool is_conda(const std::string& prefix) {
  return type_of(join_path(prefix, "conda-meta")) == FileType::folder;
}

bool is_python_environment(const std::string& prefix) {
  return type_of(join_path(prefix, "pyvenv.cfg")) == FileType::regular || is_conda(prefix);
}

bool is_python(const Machine& machine) {
  return lower_case(platform::file_name(machine.program_paths.back())).starts_with("python");
}

class PlaceList {
 public:
  PlaceList(Component component, const Machine& machine, const Settings& settings, Notes& notes)
      : component_(component),
        is_driver_(row_of(component).is_from_driver),
        is_other_(!is_driver_ && !row_of(component).is_core),
        machine_(machine),
        settings_(settings),
        notes_(notes),
        prefixes_(program_prefixes(machine)) {}

  std::vector<Place> build() && {
    places_.push_back({Tier::process, "already loaded", {}, machine_.loaded_libraries, {}});
    add_near();
    add_given();
    add_bundled();
    if (!is_driver_) add_wheels();
    add_conda();
    add_toolkit_variables();
    add_system_loader();
    add_nvcc();
    add_usual_folders();
    return std::move(places_);
  }

 private:
  void add(Tier tier, std::string source, Paths found, std::string given_path = {}) {
    places_.push_back({tier, std::move(source), std::move(found), {}, std::move(given_path)});
  }

  // Gives nothing for a usual folder that an earlier place led to, as one mostly does.
  [[nodiscard]] Paths below_toolkit(const std::string& root, Tier tier) {
    const platform::FileStatus status = platform::file_status(root);
    if (status.type != FileType::folder) return {};
    // A compat driver counts as asked for only if its own folder is given.
    const bool with_compat = tier != Tier::given;
    const bool is_known = with_compat && !roots_.insert(status.identity).second;
    if (is_known && tier == Tier::usual_folders) return {};
    Paths found = folders(Layout::toolkit_libraries, root, machine_);
    if (is_other_) append(found, folders(Layout::other_libraries, root, machine_));
    if (component_ == Component::driver && with_compat)
      append(found, folders(Layout::compat_drivers, root, machine_));
    return found;
  }

  [[nodiscard]] Paths below_packages(const std::string& packages) const {
    if (!is_other_ && type_of(join_path(packages, "nvidia")) != FileType::folder) return {};
    Paths found = folders(Layout::wheel_libraries, packages, machine_);
    // A path with any core library holds CUDA, and deserves no note for lacking this one.
    for (const auto& [component, path] : wheel_folders) {
      if (component != component_ && (is_other_ || !row_of(component).is_core)) continue;
      append(found, folders(Layout::own_wheel_libraries, below(packages, path), machine_));
    }
    return found;
  }

  [[nodiscard]] Paths below_python(const std::string& prefix) const {
    Paths found;
    for (const std::string& packages : folders(Layout::python_packages, prefix, machine_)) {
      append(found, below_packages(packages));
    }
    return found;
  }

  void add_given_path(Tier tier, const char* source, const std::string& path) {
    const std::string root = intended_root(path);
    Paths found = below_toolkit(root, tier);
    if (root != path && type_of(path) == FileType::folder) found.insert(found.begin(), path);
    if (!is_driver_) {
      append(found, below_packages(is_named(root, {"nvidia"}) ? parent_of(root) : root));
      if (is_python_environment(root)) append(found, below_python(root));
    }
    add(tier, source, std::move(found), path);
  }

  void add_near() {
    Paths found;
    for (const std::string& folder : settings_.near) {
      found.push_back(folder);
      append(found, below_packages(folder));
    }
    if (!found.empty()) add(Tier::given, "beside the library that needs it", std::move(found));
  }

  void add_given() {
    for (const std::string& path : paths_in("CUHITCH_PATH", machine_, &notes_)) {
      add_given_path(Tier::given, "CUHITCH_PATH", path);
    }
    for (const std::string& path : settings_.paths) {
      if (type_of(path) == FileType::missing) {
        notes_.push_back("the program added " + path + ", which does not exist; it was ignored");
      } else {
        add_given_path(Tier::given, "added path", path);
      }
    }
  }

  // Installed among the system's libraries, cuhitch has nothing bundled beside it.
  void add_bundled() {
    const std::string folder = parent_of(machine_.own_library);
    Paths shared = system_folders(machine_);
    append(shared, folders(Layout::shared_folders, machine_.rooted("/"), machine_));
    if (folder.empty() || std::ranges::find(shared, folder) != shared.end()) return;
    add(Tier::bundled, "beside cuhitch", {folder});
  }

  void add_wheels() {
    for (const std::string& packages : settings_.python_paths) {
      add(Tier::wheels, "Python path", below_packages(packages));
    }
    for (const std::string& packages : paths_in("PYTHONPATH", machine_, nullptr)) {
      add(Tier::wheels, "PYTHONPATH", below_packages(packages));
    }
    // A virtual environment does not see the packages of the installation that it was made from.
    const auto environment = std::ranges::find_if(prefixes_, is_python_environment);
    if (environment != prefixes_.end()) {
      add(Tier::wheels, "program's environment", below_python(*environment));
    }
    for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
      for (const std::string& prefix : paths_in(variable, machine_, &notes_)) {
        add(Tier::wheels, variable, below_python(prefix));
      }
    }
    const std::string own_packages = parent_of(parent_of(machine_.own_library));
    if (is_named(own_packages, {"site-packages", "dist-packages"})) {
      add(Tier::wheels, "wheels beside cuhitch", below_packages(own_packages));
    }
    for (const std::string& base : user_bases()) add(Tier::wheels, "user site", below_python(base));
    if (environment == prefixes_.end() && !prefixes_.empty() && is_python(machine_)) {
      add(Tier::wheels, "program's installation", below_python(prefixes_.back()));
    }
  }

  [[nodiscard]] Paths user_bases() const {
    if (!machine_.variable("PYTHONNOUSERSITE").empty()) return {};
    Paths bases = paths_in("PYTHONUSERBASE", machine_, nullptr);
    if (!bases.empty()) return bases;
    bases = paths_in(machine_.is_windows() ? "APPDATA" : "HOME", machine_, nullptr);
    for (std::string& base : bases) {
      base = join_path(base, machine_.is_windows() ? "Python" : ".local");
    }
    return bases;
  }

  void add_conda() {
    for (const std::string& prefix : prefixes_) {
      if (is_conda(prefix))
        add(Tier::conda, "program's environment", below_toolkit(prefix, Tier::conda));
    }
    for (const std::string& prefix : paths_in("CONDA_PREFIX", machine_, nullptr)) {
      add(Tier::conda, "CONDA_PREFIX", below_toolkit(prefix, Tier::conda));
    }
  }

  void add_toolkit_variables() {
    for (const char* variable : toolkit_variables) {
      for (const std::string& path : paths_in(variable, machine_, &notes_)) {
        add_given_path(Tier::toolkit_variables, variable, path);
      }
    }
    Paths found;
    for (const std::string& variable : machine_.variable_names) {
      if (!lower_case(variable).starts_with("cuda_path_v")) continue;
      for (const std::string& path : paths_in(variable, machine_, &notes_)) {
        append(found, below_toolkit(intended_root(path), Tier::toolkit_variables));
      }
    }
    add(Tier::toolkit_variables, "CUDA_PATH_V*", std::move(found));
  }

  void add_run_path(const char* source, std::string_view list) {
    for (std::string& folder : run_path_folders(list, machine_))
      add(Tier::system_loader, source, {std::move(folder)});
  }

  void add_nvcc() {
    const std::string list = machine_.path_variable("PATH");
    for (const std::string_view folder : split_list(list, platform::this_system)) {
      const std::string nvcc =
          join_path(unwrapped(folder), machine_.is_windows() ? "nvcc.exe" : "nvcc");
      if (!platform::is_absolute(nvcc) || type_of(nvcc) != FileType::regular) continue;
      const std::string root = parent_of(parent_of(platform::real_path(nvcc).value_or(nvcc)));
      add(Tier::usual_folders, "nvcc on PATH", below_toolkit(root, Tier::usual_folders));
      return;
    }
  }

  void add_system_loader() {
    if (machine_.is_windows()) add(Tier::system_loader, "system folder", system_folders(machine_));
    const platform::RunPaths& own = machine_.run_paths;
    if (own.runpath.empty()) add_run_path("program's RPATH", own.rpath);
    const char* variable = machine_.is_windows() ? "PATH" : "LD_LIBRARY_PATH";
    for (std::string& folder : paths_in(variable, machine_, nullptr)) {
      add(Tier::system_loader, variable, {std::move(folder)});
    }
    add_run_path("program's RUNPATH", own.runpath);
    places_.push_back({Tier::system_loader,
                       "loader cache",
                       {},
                       cached_libraries(machine_, row_of(component_).linux_stem),
                       {}});
  }

  void add_usual_folders() {
    const auto add_usual = [&](Paths found) {
      add(Tier::usual_folders, "usual folder", std::move(found));
    };
    const Paths bases = machine_.is_windows() ? paths_in("ProgramFiles", machine_, nullptr)
                                              : Paths{machine_.rooted("/")};
    for (const std::string& base : bases) {
      if (is_driver_) {
        for (const Layout layout : {Layout::provided_drivers, Layout::drivers}) {
          for (Paths& group : folder_groups(layout, base, machine_)) add_usual(std::move(group));
        }
      }
      for (Paths& group : folder_groups(Layout::system_libraries, base, machine_)) {
        add_usual(std::move(group));
      }
      for (const Paths& roots : folder_groups(Layout::toolkits, base, machine_)) {
        Paths found;
        for (const std::string& root : roots)
          append(found, below_toolkit(root, Tier::usual_folders));
        add_usual(std::move(found));
      }
      if (is_other_) add_usual(folders(Layout::separate_libraries, base, machine_));
      if (is_driver_) continue;
      for (const std::string& prefix : folders(Layout::python_installations, base, machine_)) {
        add_usual(below_python(prefix));
      }
    }
  }

  Component component_;
  // Or a library that is installed with it.
  bool is_driver_;
  bool is_other_;
  const Machine& machine_;
  const Settings& settings_;
  Notes& notes_;
  Paths prefixes_;
  std::set<decltype(platform::FileStatus::identity)> roots_;
  std::vector<Place> places_;
};

}  // namespace

std::vector<Place> places_for(Component component, const Machine& machine, const Settings& settings,
                              Notes& notes) {
  return PlaceList(component, machine, settings, notes).build();
}

std::vector<std::string> loader_paths(const std::string& name, const Machine& machine,
                                      std::string_view run_path) {
  Paths paths = paths_in("LD_LIBRARY_PATH", machine, nullptr);
  if (!run_path.empty()) paths.emplace_back(run_path);
  for (std::string& path : paths) path = join_path(path, name);
  for (std::string& path : cached_libraries(machine, name)) {
    if (platform::file_name(path) == name) paths.push_back(std::move(path));
  }
  for (const std::string& folder : system_folders(machine)) {
    paths.push_back(join_path(folder, name));
  }
  return paths;
}

std::vector<std::string> run_path_folders(std::string_view list, const Machine& machine) {
  Paths found;
  for (std::string_view entry : split_list(list, machine.system)) {
    const bool is_by_program = take(entry, "$ORIGIN") || take(entry, "${ORIGIN}");
    if (is_by_program && machine.program_paths.empty()) continue;
    std::string folder =
        (is_by_program ? parent_of(machine.program_paths.back()) : "").append(entry);
    if (platform::is_absolute(folder)) found.push_back(std::move(folder));
  }
  return found;
}

std::vector<std::string> system_folders(const Machine& machine) {
  if (machine.is_windows()) return {machine.system_folder};
  return folders(Layout::system_libraries, machine.rooted("/"), machine);
}

}  // namespace hitch::discovery
