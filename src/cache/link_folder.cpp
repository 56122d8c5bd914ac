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

constexpr std::string_view links_marker = ".cuhitch-links";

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

// Takes a new or empty folder, or empties one that was filled here before.
Result<std::string> named_folder(const std::string& folder) {
  const std::string marker = join_path(folder, links_marker);
  const std::vector<std::string> names = platform::list_folder(folder);
  std::error_code error = platform::create_private_folders(folder, platform::Readers::all);
  if (!error && names.empty())
    error = platform::create_private_file(marker, "", platform::Readers::all);
  if (error) return fail(CUHITCH_ERROR_FILE, "cannot make ", folder, ": ", error.message());
  if (platform::file_status(marker).type == platform::FileType::missing)
    return fail(CUHITCH_ERROR_FILE, folder,
                " holds files that cuhitch did not make; name a new folder");
  for (const std::string& name : names) {
    const std::string path = join_path(folder, name);
    if (platform::is_link(path)) std::ignore = platform::remove_file(path);
  }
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
  HITCH_LET(folder, given != nullptr ? named_folder(place) : folder_in_cache(links));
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
