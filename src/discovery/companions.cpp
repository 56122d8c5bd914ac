#include "discovery/companions.hpp"

#include <algorithm>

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
using platform::join_path;

// Beside the link that led to it, then beside the file itself.
std::vector<std::string> own_folders(const Finding& library) {
  const std::string_view real = platform::parent_folder(library.real_path);
  const std::string_view found = platform::parent_folder(library.candidate.path);
  if (real == found) return {std::string(real)};
  return {std::string(found), std::string(real)};
}

bool agrees(Version library, Version companion) {
  return library.major == companion.major &&
         (library.minor < 0 || library.minor == companion.minor);
}

struct Located {
  std::string path;
  Version version;
};

// Those that agree with what is known of NVRTC's version.
std::vector<Located> find_builtins(const Finding& nvrtc, const Machine& machine) {
  std::vector<Located> found;
  const Version version = nvrtc.candidate.version;
  const std::string_view prefix = machine.is_windows() ? "" : "libnvrtc-builtins";
  // The name that hides the minor of NVRTC 11 came with 11.2.
  const Version oldest = version == Version{11} ? Version{11, 2} : Version{};
  for (const std::string& folder : own_folders(nvrtc)) {
    // This spares the listing of a system folder.
    if (version.minor >= 0 && !machine.is_windows()) {
      std::string path = join_path(folder, concat(prefix, ".so.", to_string(version)));
      if (platform::file_status(path).type != FileType::missing)
        return {{std::move(path), version}};
    }
    std::vector<std::string> names = platform::list_folder(folder, prefix);
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const auto parsed = parse_library_name(name, machine.system);
      if (parsed && parsed->is_builtins && agrees(version, parsed->version) &&
          parsed->version >= oldest) {
        found.push_back({join_path(folder, name), parsed->version});
      }
    }
    if (!found.empty()) break;
  }
  return found;
}

// The file that the system loader would give to a library which opens `name`.
std::string resolve_bare_name(const std::string& name, const Finding& library,
                              const Machine& machine) {
  const std::string& own = library.candidate.path;
  const std::string list = concat(":", inspect_library(own, machine).run_path, ":");
  const bool looks_beside = contains(list, ":$ORIGIN:") || contains(list, ":$ORIGIN/.:");
  const std::vector<std::string> paths =
      loader_paths(name, machine, looks_beside ? platform::parent_folder(own) : "");
  const auto found = std::ranges::find_if(paths, [](const std::string& path) {
    return platform::file_status(path).type != FileType::missing;
  });
  return found == paths.end() ? std::string() : *found;
}

// NVRTC 11.0 opens its builtins by a name without a version, so opening them first does not help.
Flaw check_unversioned_builtins(const Finding& nvrtc, const Machine& machine) {
  const std::string name = "libnvrtc-builtins.so";
  const std::string path = resolve_bare_name(name, nvrtc, machine);
  const auto opened = parse_library_name(inspect_library(path, machine).soname, machine.system);
  if (opened && opened->version == nvrtc.candidate.version) return {};
  return {Flaw::Kind::builtins,
          concat("NVRTC 11.0 would ",
                 path.empty() ? "not find its builtins" : "use another release's builtins, ", path,
                 "; put a folder with its own ", name,
                 " first in LD_LIBRARY_PATH, or install NVRTC 11.2 or newer")};
}

}  // namespace

void find_companions(Finding& nvrtc, const Machine& machine) {
  Candidate& candidate = nvrtc.candidate;
  const std::vector<Located> builtins = find_builtins(nvrtc, machine);
  candidate.builtins_path = builtins.empty() ? "" : builtins.front().path;
  // Among leftovers of another release, its own are known only once NVRTC has told its version.
  const auto is_like_first = [&](const Located& one) { return one.version == builtins[0].version; };
  if (!builtins.empty() && std::ranges::all_of(builtins, is_like_first)) {
    candidate.version = builtins.front().version;
    if (const Flaw flaw = inspect_library(candidate.builtins_path, machine).flaw) {
      nvrtc.flaw = {Flaw::Kind::builtins,
                    concat("its builtins, ", candidate.builtins_path, ", are bad: ", flaw.reason)};
      return;
    }
  }
  if (candidate.version == Version{11, 0} && !machine.is_windows()) {
    nvrtc.flaw = check_unversioned_builtins(nvrtc, machine);
  }
}

std::vector<std::string> driver_compilers(const Finding& driver, const Machine& machine) {
  std::vector<std::string> paths;
  for (const char* stem : {"gpucomp", "ptxjitcompiler", "nvvm"}) {
    std::string path = join_path(platform::parent_folder(driver.real_path),
                                 concat("libnvidia-", stem, ".so.", driver.release));
    if (!inspect_library(path, machine).flaw) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace hitch::discovery
