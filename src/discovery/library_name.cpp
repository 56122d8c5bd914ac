#include "discovery/library_name.hpp"

#include <algorithm>

#include "discovery/scanning.hpp"

namespace hitch::discovery {
namespace {

void take_wheel_hash(std::string_view& rest) {
  constexpr std::size_t shortest = 8;
  if (!rest.starts_with('-')) return;
  const std::size_t end = rest.find_first_not_of("0123456789abcdef", 1);
  if (end != std::string_view::npos && end > shortest) rest.remove_prefix(end);
}

// Some names stay the same from one minor release to the next, and so do not tell the minor.
Version without_frozen_minor(const LibraryName& name, Version version) {
  if (!row_of(name.component).has_cuda_numbering) return version;
  const int frozen = name.component == Component::nvrtc && version.major == 11 ? 2 : 0;
  if (!name.is_builtins && version.major >= 11 && version.minor == frozen) version.minor = -1;
  return version;
}

void read_driver_release(std::string_view release, int first_number, LibraryName& name) {
  const auto branch = std::ranges::find_if(
      driver_branches, [&](const DriverBranch& row) { return first_number >= row.first_release; });
  if (branch == driver_branches.end()) return;
  name.release = release;
  name.version.major = branch->cuda_major;
}

bool read_linux_ending(std::string_view rest, LibraryName& name) {
  take_wheel_hash(rest);
  if (rest == ".so") return true;
  if (!take(rest, ".so.")) return false;
  const std::vector<int> numbers = dotted_numbers(rest);
  if (numbers.empty()) return false;
  if (row_of(name.component).is_from_driver) {
    read_driver_release(rest, numbers[0], name);
    return true;
  }
  name.version = {numbers[0], numbers.size() > 1 ? numbers[1] : -1};
  if (numbers.size() == 2) name.version = without_frozen_minor(name, name.version);
  return true;
}

// "12" is a major, while "65" is 6.5, "118" is 11.8 and "1210" is 12.10.
Version windows_version(int digits) {
  if (digits < 30) return {digits};
  return digits < 1000 ? Version{digits / 10, digits % 10} : Version{digits / 100, digits % 100};
}

bool read_windows_ending(std::string_view rest, LibraryName& name) {
  const LibraryRow& row = row_of(name.component);
  const bool must_have_number = std::string_view(row.windows_stem).ends_with('_');
  if (must_have_number || (!row.is_from_driver && take(rest, "_"))) {
    const auto digits = take_number(rest);
    if (!digits || (take(rest, "_") && !take_number(rest))) return false;
    // CUPTI was once named by its year, as in cupti64_2022.3.0.dll.
    if (*digits > 2000 && !row.is_core) return rest.ends_with(".dll");
    // The number in cusparseLt_13.dll is CUDA's.
    if (name.component != Component::cusparselt)
      name.version = without_frozen_minor(name, windows_version(*digits));
  }
  take_wheel_hash(rest);
  return rest == ".dll";
}

platform::System system_of(std::string_view usual_name) {
  return usual_name.ends_with(".dll") ? platform::System::windows : platform::System::linux_gnu;
}

}  // namespace

std::optional<LibraryName> parse_library_name(std::string_view name, platform::System system) {
  const bool is_windows = system == platform::System::windows;
  const std::string lower = is_windows ? lower_case(name) : std::string();
  const auto read = [&](const char* stem, LibraryName parsed) -> std::optional<LibraryName> {
    std::string_view rest = is_windows ? std::string_view(lower) : name;
    if (!(is_windows ? take(rest, lower_case(stem)) : take(rest, stem))) return std::nullopt;
    if (is_windows ? read_windows_ending(rest, parsed) : read_linux_ending(rest, parsed)) {
      return parsed;
    }
    return std::nullopt;
  };
  // Most names in a folder end here.
  if (is_windows ? !lower.ends_with(".dll") : !contains(name, ".so")) return std::nullopt;
  for (const LibraryRow& row : library_rows) {
    auto parsed =
        read(is_windows ? row.windows_stem : row.linux_stem, {row.component, false, {}, {}});
    if (parsed) return parsed;
  }
  return read(is_windows ? "nvrtc-builtins64_" : "libnvrtc-builtins",
              {Component::nvrtc, true, {}, {}});
}

std::vector<std::string> usual_names(Component component, platform::System system) {
  std::vector<std::string> names;
  for (const LibraryFileName& file : library_file_names) {
    if (file.component == component && system_of(file.name) == system)
      names.emplace_back(file.name);
  }
  return names;
}

int cuda_major_by_number(Component component, int number) {
  if (row_of(component).has_cuda_numbering) return number;
  int major = 0;
  for (const LibraryFileName& file : library_file_names) {
    if (file.component != component) continue;
    const auto name = parse_library_name(file.name, system_of(file.name));
    if (!name || name->version.major != number) continue;
    if (major != 0 && major != file.cuda_major) return 0;
    major = file.cuda_major;
  }
  return major;
}

Version cuda_version_of(const Candidate& library) {
  // It goes with the libraries of every major.
  if (library.is_builtin()) return {};
  return row_of(library.component).has_cuda_numbering ? library.version
                                                      : Version{library.cuda_major};
}

}  // namespace hitch::discovery
