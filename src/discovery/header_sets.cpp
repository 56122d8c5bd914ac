#include "discovery/header_sets.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "discovery/layouts.hpp"
#include "discovery/places.hpp"
#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

using platform::FileType;
using platform::join_path;

constexpr unsigned runtime_set = 1;
constexpr unsigned crt_set = 2;
constexpr unsigned cccl_set = 4;
constexpr unsigned curand_set = 8;

struct NameRow {
  std::string_view prefix;
  unsigned sets;
};

// The first match counts.
constexpr auto name_rows = std::to_array<NameRow>({
    {"cuda/", runtime_set | cccl_set},
    {"cub/", runtime_set | cccl_set},
    {"thrust/", runtime_set | cccl_set},
    {"nv/", cccl_set},
    {"cooperative_groups", runtime_set | cccl_set},
    {"cuda_awbarrier", runtime_set | cccl_set},
    {"curand", runtime_set | crt_set | cccl_set | curand_set},
    {"crt/", crt_set},
    {"mma.h", runtime_set | crt_set},
    {"cuComplex.h", runtime_set | crt_set},
    {"cuda_runtime", runtime_set | crt_set},
    {"cuda_device_runtime_api.h", runtime_set | crt_set},
    {"cuda.h", runtime_set},
    {"cuda_bf16.h", runtime_set},
    {"cuda_fp", runtime_set},
    {"cuda_pipeline", runtime_set},
    {"cuda_stdint.h", runtime_set},
    {"builtin_types.h", runtime_set | crt_set},
    {"device_functions.h", runtime_set | crt_set},
    {"device_launch_parameters.h", runtime_set | crt_set},
    {"driver_types.h", runtime_set | crt_set},
    {"math_constants.h", runtime_set},
    {"math_functions.h", runtime_set | crt_set},
    {"vector_functions.h", runtime_set | crt_set},
    {"vector_types.h", runtime_set | crt_set},
});

bool has_file(const std::string& folder, std::string_view name) {
  return platform::file_status(join_path(folder, name)).type == FileType::regular;
}

std::optional<Version> read_release(const std::string& folder) {
  constexpr std::string_view definition = "#define CUDART_VERSION";
  std::error_code error;
  const auto file = platform::InputFile::open(join_path(folder, "cuda_runtime_api.h"), error);
  if (!file) return std::nullopt;
  std::string start(std::size_t{16} * 1024, '\0');
  start.resize(file->read_at(0, start.data(), start.size(), error));
  const std::size_t at = start.find(definition);
  if (at == std::string::npos) return std::nullopt;
  std::string_view rest = unwrapped(std::string_view(start).substr(at + definition.size()));
  const auto number = take_number(rest);
  if (!number) return std::nullopt;
  return Version{*number / 1000, *number % 1000 / 10};
}

// The main folder of headers of one installation.
struct Home {
  std::string folder;
  Version release;
  std::string libraries;
  // The place that led to it; empty if it is the library's own.
  std::string source;
};

class HomeList {
 public:
  HomeList(const Candidate& library, const Machine& machine)
      : version_(library.version), machine_(machine) {
    // Beside the link that led to it, then beside the file itself.
    for (const std::string& path : {library.path, platform::real_path(library.path).value_or("")}) {
      add(std::string(platform::parent_folder(path)), "");
    }
  }

  void add_places(const Settings& settings) {
    Notes ignored;
    for (const Place& place : places_for(Component::nvrtc, machine_, settings, ignored)) {
      if (place.tier == Tier::process) continue;
      for (const std::string& folder : place.folders) add(folder, place.source);
      for (const std::string& file : place.files) {
        add(std::string(platform::parent_folder(file)), place.source);
      }
    }
  }

  // Wheels of one major mix minors freely, so those of the library's own minor are only preferred.
  std::vector<Home> best_first() && {
    std::ranges::stable_sort(homes_, {}, [&](const Home& home) {
      return version_.minor >= 0 && home.release.minor != version_.minor;
    });
    return std::move(homes_);
  }

 private:
  void add(const std::string& libraries, const std::string& source) {
    if (!seen_.insert(libraries).second) return;
    if (platform::file_status(libraries).type != FileType::folder) return;
    const std::size_t before = homes_.size();
    bool is_of_another_major = false;
    const std::vector<std::string> possible = folders(Layout::headers, libraries, machine_);
    for (const std::string& folder : possible) {
      const auto release = read_release(folder);
      if (!release) continue;
      is_of_another_major = is_of_another_major || release->major != version_.major;
      if (release->major == version_.major) homes_.push_back({folder, *release, libraries, source});
    }
    // What lies with the library itself is taken on trust, since some sets do not tell a release.
    if (!source.empty() || is_of_another_major || homes_.size() != before) return;
    for (const std::string& folder : possible) {
      homes_.push_back({folder, Version{version_.major}, libraries, source});
    }
  }

  Version version_;
  const Machine& machine_;
  std::set<std::string> seen_;
  std::vector<Home> homes_;
};

std::vector<Home> all_homes(const Candidate& nvrtc, const Machine& machine,
                            const Settings& settings) {
  HomeList homes(nvrtc, machine);
  homes.add_places(settings);
  return std::move(homes).best_first();
}

// A folder counts only if it brings a set that is still lacking.
void take_sets(Headers& headers, const FoundSet& offer) {
  const HeaderSets before = headers.found();
  for (std::size_t set = 0; set < header_set_rows.size(); ++set) {
    if (!before[set] && has_file(offer.folder, header_set_rows[set].marker)) {
      headers.sets[set] = offer;
    }
  }
  if (headers.found() != before) headers.folders.push_back(offer.folder);
}

// Bazel, Nix and Pex give each wheel a folder of its own, where only its record tells its major.
void take_lone_wheels(Headers& headers, Version nvrtc, const Machine& machine,
                      const Settings& settings) {
  std::vector<std::string> packages = settings.python_paths;
  for (const char* variable : {"CUHITCH_PATH", "PYTHONPATH"})
    std::ranges::copy(paths_in(variable, machine, nullptr), std::back_inserter(packages));
  for (std::size_t set = 0; set < header_set_rows.size(); ++set) {
    const HeaderSetRow& row = header_set_rows[set];
    std::string name = row.earlier_wheel;
    std::ranges::replace(name, '-', '_');
    const std::string own =
        nvrtc.major < 13 ? name.substr(name.find('_') + 1) : concat("cu", nvrtc.major);
    const std::string record = concat(name, "_cu", nvrtc.major, "-");
    for (const std::string& root : packages) {
      const std::string folder = join_path(join_path(join_path(root, "nvidia"), own), "include");
      if (headers.sets[set] || platform::file_status(folder).type != FileType::folder) continue;
      if (nvrtc.major < 13 && platform::list_folder(root, record).empty()) continue;
      for (const std::string& each : {folder, join_path(folder, "cccl")})
        take_sets(headers, {each, Version{nvrtc.major}, "a wheel of NVRTC's major"});
    }
  }
}

std::string reason_for(const Home& home, Version nvrtc) {
  if (home.source.empty()) return "installed with NVRTC";
  return concat(home.source, home.release == nvrtc ? ", NVRTC's release" : ", NVRTC's major");
}

}  // namespace

HeaderSets sets_needed_by(std::string_view name) {
  for (const NameRow& row : name_rows) {
    if (name.starts_with(row.prefix)) return row.sets;
  }
  return {};
}

std::string command_to_install(HeaderSets sets, Version nvrtc) {
  std::string command = "pip install";
  for (std::size_t set = 0; set < header_set_rows.size(); ++set) {
    if (!sets[set]) continue;
    const HeaderSetRow& row = header_set_rows[set];
    const std::string wheel =
        nvrtc.major < 13 ? concat(row.earlier_wheel, "-cu", nvrtc.major) : row.wheel;
    // cuRAND has version numbers of its own.
    const bool is_pinned = nvrtc.minor >= 0 && (1U << set) != curand_set;
    command += is_pinned ? concat(" \"", wheel, "==", to_string(nvrtc), ".*\"") : " " + wheel;
  }
  return command;
}

HeaderSets Headers::found() const {
  HeaderSets all;
  for (std::size_t set = 0; set < sets.size(); ++set) all[set] = sets[set].has_value();
  return all;
}

Headers find_header_sets(const Candidate& nvrtc, const Machine& machine, const Settings& settings) {
  Headers headers;
  for (const Home& home : all_homes(nvrtc, machine, settings)) {
    const std::string reason = reason_for(home, nvrtc.version);
    take_sets(headers, {home.folder, home.release, reason});
    for (std::string& folder : folders(Layout::more_headers, home.folder, machine)) {
      take_sets(headers, {std::move(folder), home.release, reason});
    }
  }
  take_lone_wheels(headers, nvrtc.version, machine, settings);
  return headers;
}

Headers with_bundled_headers(const Headers& headers, const std::string& folder, Version nvrtc) {
  Headers all;
  for (const std::string& own : {folder, join_path(folder, "cccl")}) {
    take_sets(all, {own, nvrtc, "bundled with NVRTC"});
  }
  for (const auto& set : headers.sets) {
    if (set) take_sets(all, *set);
  }
  return all;
}

std::optional<Version> version_of_headers(const Candidate& library, const Machine& machine) {
  const std::vector<Home> homes = HomeList(library, machine).best_first();
  if (homes.empty() || homes.front().release.minor < 0) return std::nullopt;
  return homes.front().release;
}

std::vector<std::string> find_device_runtimes(const Candidate& nvrtc, const Machine& machine,
                                              const Settings& settings) {
  const char* name = machine.is_windows() ? "cudadevrt.lib" : "libcudadevrt.a";
  std::vector<std::string> paths;
  std::set<decltype(platform::FileStatus::identity)> seen;
  for (const Home& home : all_homes(nvrtc, machine, settings)) {
    std::vector<std::string> possible = folders(Layout::static_libraries, home.folder, machine);
    possible.push_back(home.libraries);
    for (const std::string& folder : possible) {
      const platform::FileStatus status = platform::file_status(join_path(folder, name));
      if (status.type == FileType::regular && seen.insert(status.identity).second) {
        paths.push_back(join_path(folder, name));
      }
    }
  }
  return paths;
}

}  // namespace hitch::discovery
