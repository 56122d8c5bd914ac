#include <cuhitch/library.h>

#include <algorithm>
#include <array>

#include "discovery/scanning.hpp"
#include "discovery/survey.hpp"
#include "loader/configuration.hpp"
#include "platform/paths.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::guard;
using hitch::Result;
namespace loader = hitch::loader;

namespace {

using hitch::Component;
using hitch::discovery::Settings;

// Every library that does not come with the driver.
constexpr auto toolkit = [] {
  std::array<Component,
             std::ranges::count(hitch::library_rows, false, &hitch::LibraryRow::is_from_driver)>
      all{};
  std::size_t count = 0;
  for (const hitch::LibraryRow& row : hitch::library_rows) {
    if (!row.is_from_driver) all.at(count++) = row.component;
  }
  return all;
}();

// The program may change its folder before the search runs.
Result<std::string> checked_path(const char* path) {
  HITCH_TRY(hitch::require(path, "path"));
  if (*path == '\0') return hitch::fail(CUHITCH_ERROR_INVALID_ARGUMENT, "path is empty");
  return hitch::discovery::absolute_path(path);
}

Result<> load(std::int32_t library, std::int32_t major) {
  HITCH_LET(component, loader::component_of(library));
  if (major < 0)
    return hitch::fail(CUHITCH_ERROR_INVALID_ARGUMENT, "major is ", major, "; pass 0 for any");
  HITCH_TRY(loader::load_again(component, major));
  return {};
}

void add_once(std::vector<std::string>& paths, const std::string& path) {
  if (std::ranges::find(paths, path) == paths.end()) paths.push_back(path);
}

}  // namespace

Result<hitch::Component> loader::component_of(std::int32_t library) {
  if (!is_library_number(library)) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "library is ", library,
                "; pass CUHITCH_LIBRARY_DRIVER, CUHITCH_LIBRARY_RUNTIME, CUHITCH_LIBRARY_NVRTC or "
                "a number from cuhitch_library_lookup");
  }
  return static_cast<Component>(library);
}

Result<Component> loader::component_named(std::string_view name) {
  const std::string wanted = discovery::lower_case(name);
  std::string names;
  for (const LibraryRow& row : library_rows) {
    if (wanted == row.name) return row.component;
    names += concat(names.empty() ? "" : ", ", row.name);
  }
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "no library is named \"", name, "\"; the names are ",
              names);
}

cuhitch_status cuhitch_library_lookup(const char* name, int32_t* library) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(library, "library"));
    HITCH_TRY(hitch::require(name, "name"));
    HITCH_LET(component, loader::component_named(name));
    *library = hitch::library_number(component);
    return {};
  });
}

cuhitch_status cuhitch_library_load(int32_t library) {
  return guard(__func__, [&] { return load(library, 0); });
}

cuhitch_status cuhitch_library_load_major(int32_t library, int32_t major) {
  return guard(__func__, [&] { return load(library, major); });
}

cuhitch_status cuhitch_library_get_info(int32_t library, cuhitch_library_info* info) {
  return guard(__func__, [&]() -> Result<> {
    cuhitch_library_info value{};
    HITCH_TRY(hitch::write_struct(info, value, "info"));
    HITCH_LET(component, loader::component_of(library));
    if (const loader::LoadedLibrary* loaded = loader::loaded(component)) {
      value.loaded = 1;
      value.version_major = loaded->candidate.version.major;
      value.version_minor = loaded->candidate.version.minor;
      value.path = loaded->candidate.path.c_str();
    }
    return hitch::write_struct(info, value, "info");
  });
}

cuhitch_status cuhitch_library_pin(int32_t library, const char* path) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(component, loader::component_of(library));
    const std::array affected{component};
    if (path == nullptr) {
      return loader::configure(affected, [&](Settings& all) { all.pins.erase(affected[0]); });
    }
    HITCH_LET(file, checked_path(path));
    const bool is_word =
        hitch::discovery::means_none(path) || hitch::discovery::means_builtin(component, path);
    const std::string pin = is_word ? path : file;
    return loader::configure(affected, [&](Settings& all) { all.pins[affected[0]] = pin; });
  });
}

cuhitch_status cuhitch_search_add_path(const char* path) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(folder, checked_path(path));
    return loader::configure(toolkit, [&](Settings& all) { add_once(all.paths, folder); });
  });
}

cuhitch_status cuhitch_search_add_python_path(const char* path) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::require(path, "path"));
    // sys.path names the current folder as "" or ".", and that is never searched.
    return loader::configure(toolkit, [&](Settings& all) {
      if (hitch::platform::is_absolute(path)) add_once(all.python_paths, path);
    });
  });
}

cuhitch_status cuhitch_search_set_cuda_version(const char* version) {
  return guard(__func__, [&]() -> Result<> {
    const auto parsed = version != nullptr ? hitch::parse_version(version) : std::nullopt;
    if (version != nullptr && !parsed) {
      return hitch::fail(CUHITCH_ERROR_INVALID_ARGUMENT, "version is \"", version,
                         "\"; pass one such as \"12\" or \"12.4\"");
    }
    return loader::configure(toolkit, [&](Settings& all) { all.cuda_version = parsed; });
  });
}
