// A folder of links to NVIDIA's libraries, for the LD_LIBRARY_PATH of another program. One in the
// cache is named by its content, so it never changes under a program that is running.
#include <cuhitch/library.h>

#include "cache/settings.hpp"
#include "discovery/variables.hpp"
#include "loader/configuration.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "source/sha256.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

namespace hitch::cache {
namespace {

using Links = std::map<std::string, std::string>;
using platform::join_path;

// In a named folder, it has an entry for each link that was made there.
constexpr std::string_view links_marker = ".cuhitch-links";
constexpr std::uint64_t greatest_marker = 1 << 24;

std::string entry_for(std::string_view name, std::string_view target) {
  return '\0' + concat(name, "/", target) + '\0';
}

Result<std::string> folder_in_cache(const Links& links) {
  source::Sha256 hash;
  for (const auto& [name, path] : links) hash.add_field(concat(name, "/", path));
  const std::string cache = cache_dir();
  std::string folder = join_path(cache, "links-" + source::to_hex(hash.digest().substr(0, 8)));
  const char* cure = "; set CUHITCH_CACHE_DIR to a folder of your own";
  if (cache.empty())
    return fail(CUHITCH_ERROR_FILE, "there is no home folder to keep links in", cure);
  if (const auto error = platform::create_private_folders(folder, cache_readers()))
    return fail(CUHITCH_ERROR_FILE, "cannot make ", folder, ": ", error.message(), cure);
  if (!platform::file_status(cache).is_private || !platform::file_status(folder).is_private)
    return fail(CUHITCH_ERROR_FILE, "other users can write to ", cache, cure);
  return folder;
}

// Readies a folder for the links: a new or empty one, or one that was filled here before. It
// removes only links that were made here, and only if nothing else is in the way.
Result<std::string> named_folder(const std::string& folder, const Links& links) {
  const std::string marker = join_path(folder, links_marker);
  const std::vector<std::string> names = platform::list_folder(folder);
  std::error_code error = platform::create_private_folders(folder, platform::Readers::all);
  if (error) return fail(CUHITCH_ERROR_FILE, "cannot make ", folder, ": ", error.message());
  const std::optional<std::string> made = platform::read_file(marker, greatest_marker, error);
  if (!made && !names.empty())
    return fail(CUHITCH_ERROR_FILE, folder,
                " holds files that cuhitch did not make; name a new folder");
  std::vector<std::string> outdated;
  for (const std::string& name : names) {
    const std::string path = join_path(folder, name);
    const std::optional<std::string> target = platform::link_target(path);
    if (made && target && made->find(entry_for(name, *target)) != std::string::npos) {
      outdated.push_back(path);
    } else if (links.contains(name)) {
      return fail(CUHITCH_ERROR_FILE, "cuhitch did not make ", path,
                  ", and needs that name for a link; move it away, or name another folder");
    }
  }
  for (const std::string& path : outdated) std::ignore = platform::remove_file(path);
  std::string entries;
  for (const auto& [name, target] : links) entries += entry_for(name, target);
  std::ignore = platform::remove_file(marker);
  error = platform::create_private_file(marker, entries, platform::Readers::all);
  if (error) return fail(CUHITCH_ERROR_FILE, "cannot make ", marker, ": ", error.message());
  return folder;
}

Result<std::string> library_path_for(const char* program, const char* given) {
  if (platform::this_system == platform::System::windows)
    return fail(CUHITCH_ERROR_INVALID_STATE, "links to the libraries are not offered on Windows");
  if (given != nullptr && *given == '\0')
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the folder's name is empty");
  const std::string place = given != nullptr ? discovery::absolute_path(given) : cache_dir();
  if (place.find_first_of(":;$\n") != std::string::npos) {
    return fail(CUHITCH_ERROR_FILE, "LD_LIBRARY_PATH cannot name ", place,
                ", which has a colon, semicolon, dollar sign or line break; use another folder");
  }
  HITCH_LET(links, loader::links_for(program != nullptr ? program : ""));
  HITCH_LET(folder, given != nullptr ? named_folder(place, links) : folder_in_cache(links));
  for (const auto& [name, path] : links) {
    const std::error_code error = platform::create_link(join_path(folder, name), path);
    // In the cache, an earlier run has made the same link.
    if (error && (given != nullptr || error != std::errc::file_exists))
      return fail(CUHITCH_ERROR_FILE, "cannot make ", join_path(folder, name), ": ",
                  error.message());
  }
  // An empty entry would name the current folder.
  std::string earlier = platform::path_variable("LD_LIBRARY_PATH").value_or("");
  if (concat(earlier, ":").starts_with(folder + ":")) return earlier;
  return earlier.empty() ? folder : concat(folder, ":", earlier);
}

}  // namespace
}  // namespace hitch::cache

cuhitch_status cuhitch_search_make_links(const char* program, const char* folder, char* out,
                                         uint64_t capacity, uint64_t* size) {
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_LET(value, hitch::cache::library_path_for(program, folder));
    return hitch::write_text(value, out, capacity, size);
  });
}
