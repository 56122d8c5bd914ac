#include "discovery/link_set.hpp"

#include <algorithm>

#include "discovery/belonging.hpp"
#include "discovery/companions.hpp"
#include "discovery/library_name.hpp"
#include "discovery/places.hpp"
#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

using platform::file_status;
using platform::join_path;

std::string folder_of(const Finding& library) {
  return std::string(platform::parent_folder(library.real_path));
}

// Puts the program in this process's place, and gives the CUDA major that it links, or 0.
int become(const std::string& program, Machine& machine, Settings& settings) {
  machine.loaded_libraries.clear();
  machine.run_paths = {};
  std::vector<std::string> paths{absolute_path(program)};
  if (!contains(program, "/")) {
    paths = paths_in("PATH", machine, nullptr);
    for (std::string& path : paths) path = join_path(path, program);
  }
  const auto path = std::ranges::find(paths, platform::FileType::regular,
                                      [](const auto& each) { return file_status(each).type; });
  if (path == paths.end()) return 0;
  machine.program_paths = {*path, platform::real_path(*path).value_or(*path)};
  const LibraryFile file = inspect_library(*path, machine, true);
  // LD_LIBRARY_PATH comes before a RUNPATH, and must not take away what the program ships.
  for (std::string& folder : run_path_folders(file.run_path, machine))
    settings.paths.push_back(std::move(folder));
  return major_by_needs(file, machine);
}

// That of the library in the earliest place, so that a system's toolkit does not outvote wheels.
int nearest_major(const std::vector<Search>& searches, Version driver) {
  const Finding* nearest = nullptr;
  for (const Search& each : searches) {
    for (const auto& [finding, usable, reason] : each.verdicts) {
      const int major = cuda_version_of(finding.candidate).major;
      if (!usable || major == 0 || row_of(each.component).is_from_driver) continue;
      if (driver.major != 0 && major > driver.major) continue;
      if (nearest == nullptr || finding.tier < nearest->tier) nearest = &finding;
    }
  }
  return nearest != nullptr ? cuda_version_of(nearest->candidate).major : 0;
}

class Linker {
 public:
  explicit Linker(const Machine& machine) : machine_(machine) {}

  // The first file that is offered for a name takes it.
  void offer(const Finding& library) {
    const LibraryRow& row = row_of(library.candidate.component);
    const LibraryFile file = inspect_library(library.real_path, machine_);
    const std::string name = file.soname.empty()
                                 ? std::string(platform::file_name(library.candidate.path))
                                 : file.soname;
    if (links.contains(name) || !parse_library_name(name, machine_.system)) return;
    if (row.is_from_driver && is_found_anyway(name, library)) return;
    link(name, library.real_path);
    links.try_emplace(concat(row.linux_stem, ".so"), links[name]);
    if (library.tier == Tier::pin) pinned_.push_back(name);
    add_parts(library);
    for (const std::string& needed : file.needed) add_twin(needed, library);
  }

  std::map<std::string, std::string> links;

 private:
  static bool is_same(const std::string& one, const std::string& other) {
    return file_status(one).identity == file_status(other).identity;
  }

  // It leads past any earlier folder of links, and to a name that outlasts an upgrade if there is
  // one.
  void link(const std::string& name, const std::string& path) {
    const std::string real = platform::real_path(path).value_or(path);
    const std::string lasting = join_path(platform::parent_folder(real), name);
    links[name] = is_same(lasting, real) ? lasting : real;
  }

  // A container's driver is the host's, and comes and goes with it.
  [[nodiscard]] bool is_found_anyway(const std::string& name, const Finding& driver) const {
    for (const std::string& path : loader_paths(name, machine_)) {
      if (file_status(path).type != platform::FileType::missing)
        return is_same(path, driver.real_path);
    }
    return false;
  }

  // A library looks for these beside the link that it was opened by.
  void add_parts(const Finding& library) {
    const Candidate& candidate = library.candidate;
    std::vector<std::string> paths = kin_of(library, machine_);
    if (!candidate.builtins_path.empty()) paths.push_back(candidate.builtins_path);
    for (const std::string& path : paths) link(std::string(platform::file_name(path)), path);
    if (candidate.component != Component::driver) return;
    for (const std::string& path : driver_compilers(library, machine_)) {
      const std::string name = inspect_library(path, machine_).soname;
      if (name.starts_with("libnvidia-") && !contains(name, "/")) link(name, path);
    }
  }

  // cuBLAS works only with the cuBLASLt of its own release.
  void add_twin(const std::string& name, const Finding& library) {
    const auto needed = parse_library_name(name, machine_.system);
    if (!needed || !are_shipped_together(library.candidate.component, needed->component)) return;
    const std::string path = join_path(folder_of(library), name);
    if (!inspect_library(path, machine_).flaw && std::ranges::count(pinned_, name) == 0)
      link(name, path);
  }

  const Machine& machine_;
  std::vector<std::string> pinned_;
};

}  // namespace

LinkSet choose_links(const std::string& program, Machine machine, Settings settings,
                     const Settled& settled) {
  int major = become(program, machine, settings);
  std::vector<Search> searches;
  searches.reserve(library_rows.size());
  for (const LibraryRow& row : library_rows)
    searches.push_back(search(row.component, machine, settings, settled));
  if (major == 0) major = nearest_major(searches, settled.driver);

  // Every major is reachable by its own names. Where two share a name, that major has it.
  Linker linker(machine);
  LinkSet set;
  for (Search& each : searches) {
    if (!each.pinned_by.empty() && !each.verdicts.empty() && each.best() == nullptr)
      set.bad_pins.push_back(each);
    if (row_of(each.component).is_from_driver) {
      if (each.best() != nullptr) linker.offer(*each.best());
      continue;
    }
    std::ranges::stable_partition(each.verdicts, [&](const Verdict& verdict) {
      return cuda_version_of(verdict.finding.candidate).major == major;
    });
    for (const Verdict& verdict : each.verdicts) {
      if (verdict.usable) linker.offer(verdict.finding);
    }
  }
  set.links = std::move(linker.links);
  return set;
}

}  // namespace hitch::discovery
