#include "source/dependencies.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "source/sha256.hpp"
#include "source/source_text.hpp"

namespace hitch::source {
namespace {

using platform::FileStatus;
using platform::FileType;

constexpr std::size_t max_file_count = 65536;

// NVRTC's own headers are many and do not change, so their size and time stand for their content.
struct Folder {
  std::string path;
  bool is_toolkit = false;
};

struct Found {
  std::string path;
  FileStatus status;
  bool is_toolkit = false;
};

class Search {
 public:
  Search(const Request& request, std::span<const std::string> toolkit_dirs, platform::System system)
      : request_(request), takes_any_path_(system != platform::System::windows) {
    for (const std::string& path : request.options.include_dirs) add_folder(path, toolkit_dirs);
    for (const std::string& path : toolkit_dirs) {
      folders_.push_back({path, nvrtc_can_open(path)});
    }
    for (const SourceFile& header : request.headers) in_memory_.insert(header.name);
  }

  Dependencies run() && {
    const std::size_t pre_includes = request_.headers.size() + 1;
    found_.units.resize(pre_includes + 1);
    follow_unit(0, request_.source);
    for (std::size_t index = 1; index < pre_includes; ++index) {
      follow_unit(index, request_.headers[index - 1]);
    }
    for (const std::string& name : request_.options.pre_includes) {
      follow(pre_includes, {.name = name, .is_quoted = true}, {});
    }
    for (std::size_t next = pre_includes + 1; next < found_.units.size() || !toolkit_.empty();) {
      if (toolkit_.empty()) {
        follow_unit(next, found_.units[next].file);
        ++next;
      } else {
        follow_toolkit_file();
      }
    }
    found_.contents = contents_.digest();
    found_.times = times_.digest();
    return std::move(found_);
  }

 private:
  // On Windows, NVRTC opens files through the ANSI code page, and only up to MAX_PATH. The limit
  // leaves room for the names below a folder of the toolkit.
  [[nodiscard]] bool nvrtc_can_open(std::string_view path) const {
    constexpr std::size_t longest_path = 180;
    return takes_any_path_ || (is_ascii(path) && path.size() <= longest_path);
  }

  void add_folder(const std::string& path, std::span<const std::string> toolkit_dirs) {
    const FileStatus status = platform::file_status(path);
    const bool is_toolkit = std::ranges::any_of(toolkit_dirs, [&](const std::string& own) {
      return status.type == FileType::folder &&
             platform::file_status(own).identity == status.identity;
    });
    folders_.push_back({path, is_toolkit && nvrtc_can_open(path)});
    has_user_folders_ = has_user_folders_ || !is_toolkit;
  }

  std::optional<Found> look_in(const Folder& folder, const std::string& name) {
    std::string path = platform::join_path(folder.path, name);
    // NVRTC also tries this suffix for a name that has none.
    if (!folder.is_toolkit && platform::file_name(name).find('.') == std::string_view::npos &&
        platform::file_status(path + ".stdh").type != FileType::missing) {
      found_.doubt = concat(path, ".stdh may stand in for ", name);
    }
    const FileStatus status = platform::file_status(path);
    if (status.type == FileType::missing || status.type == FileType::folder) return std::nullopt;
    return Found{std::move(path), status, folder.is_toolkit};
  }

  std::optional<Found> resolve(const Include& include, const Folder& beside) {
    if (platform::is_absolute(include.name)) return look_in({}, include.name);
    if (include.is_quoted) {
      if (auto file = look_in(beside, include.name)) return file;
    }
    for (const Folder& folder : folders_) {
      if (auto file = look_in(folder, include.name)) return file;
    }
    return std::nullopt;
  }

  // Gives the unit that the include leads to, if it leads to a file of the user's.
  std::optional<std::size_t> reach(const Include& include, const Folder& beside) {
    if (in_memory_.contains(include.name)) return std::nullopt;
    const auto [place, is_new] = reached_.try_emplace(
        include.is_quoted ? concat("\"", beside.path, "\n", include.name) : "<" + include.name);
    if (!is_new) return place->second;
    const auto file = resolve(include, beside);
    contents_.add_field(file ? std::string_view(file->path) : "");
    if (file) place->second = visit(*file);
    return place->second;
  }

  std::optional<std::size_t> visit(const Found& file) {
    // Paths with ".." can name one file without end. But through a link in another folder, the same
    // file has other neighbours.
    const auto folder =
        platform::file_status(platform::join_path(platform::parent_folder(file.path), "."));
    const auto [place, is_new] =
        visited_.try_emplace(concat(file.status.identity.first, " ", file.status.identity.second,
                                    " ", folder.identity.first, " ", folder.identity.second));
    contents_.add_number(place->second.value_or(0));
    if (!is_new) return place->second;

    Sha256& stamps = file.is_toolkit ? contents_ : times_;
    stamps.add_number(file.status.size);
    stamps.add_number(file.status.modified_ns);
    if (!file.is_toolkit) place->second = read(file.path);
    // Only a folder of the user's can put another file under an include of the toolkit's.
    if (file.is_toolkit && has_user_folders_) toolkit_.push_back(file.path);
    return place->second;
  }

  std::optional<std::string> read_within_limits(const std::string& path) {
    std::error_code error = std::make_error_code(std::errc::too_many_files_open);
    std::optional<std::string> bytes;
    if (visited_.size() <= max_file_count) bytes = platform::read_file(path, room_, error);
    if (bytes) room_ -= bytes->size();
    if (!bytes) found_.doubt = concat(path, " was not read: ", error.message());
    return bytes;
  }

  std::optional<std::size_t> read(const std::string& path) {
    const auto bytes = read_within_limits(path);
    if (!bytes) return std::nullopt;
    contents_.add_field(*bytes);
    if (needs_decoding(*bytes) || !nvrtc_can_open(path)) found_.needs_memory = true;
    // A file that cannot be decoded is a fault only if the compiler does include it.
    auto text = decode_source(*bytes, "this file");
    found_.units.push_back(
        {{path, text ? std::move(*text) : concat("#error ", text.failure().message(), "\n")}, {}});
    return found_.units.size() - 1;
  }

  void follow(std::size_t unit, Include include, const Folder& beside) {
    if (const auto target = reach(include, beside)) {
      found_.units[unit].links.push_back({std::move(include), *target});
    }
  }

  // A pre-include looks in the current folder whatever the options say.
  [[nodiscard]] Include as_searched(Include include) const {
    include.is_quoted = include.is_quoted && request_.options.searches_beside;
    return include;
  }

  // `file` may lie in a unit, and move once an include is followed.
  void follow_unit(std::size_t unit, const SourceFile& file) {
    IncludeScan scan = scan_includes(file.text);
    if (!scan.doubt.empty()) found_.doubt = concat(file.name, ": ", scan.doubt);
    const Folder beside{std::string(platform::parent_folder(file.name))};
    for (Include& include : scan.includes) follow(unit, as_searched(std::move(include)), beside);
  }

  void follow_toolkit_file() {
    const std::string path = std::move(toolkit_.back());
    toolkit_.pop_back();
    const auto text = decode_source(read_within_limits(path).value_or(""), path);
    if (!text) return;
    const Folder beside{std::string(platform::parent_folder(path)), true};
    for (const Include& include : scan_includes(*text).includes)
      reach(as_searched(include), beside);
  }

  const Request& request_;
  bool takes_any_path_;
  std::vector<Folder> folders_;
  bool has_user_folders_ = false;
  std::set<std::string> in_memory_;
  std::map<std::string, std::optional<std::size_t>> reached_;
  std::map<std::string, std::optional<std::size_t>> visited_;
  std::vector<std::string> toolkit_;
  std::uint64_t room_ = max_text_size;
  Sha256 contents_;
  Sha256 times_;
  Dependencies found_;
};

// An absolute name can be mistaken for no other include.
std::string name_in_memory(const Unit& unit) {
  return platform::full_path(unit.file.name).value_or(unit.file.name);
}

std::string line_directive(std::string_view path) {
  std::string directive = "#line 1 \"";
  for (const char letter : path) {
    if (letter == '\\' || letter == '"') directive += '\\';
    directive += letter;
  }
  return directive + "\"\n";
}

std::string relinked(std::string_view text, const Unit& unit, std::span<const Unit> units) {
  std::string rewritten;
  std::size_t done = 0;
  for (const auto& [include, target] : unit.links) {
    rewritten +=
        concat(text.substr(done, include.begin - done), "\"", name_in_memory(units[target]), "\"");
    // The lines after it keep their numbers.
    for (const char letter : text.substr(include.begin, include.end - include.begin)) {
      if (letter == '\n') rewritten += "\\\n";
    }
    done = include.end;
  }
  return rewritten.append(text.substr(done));
}

}  // namespace

Dependencies find_dependencies(const Request& request, std::span<const std::string> toolkit_dirs,
                               platform::System system) {
  return Search(request, toolkit_dirs, system).run();
}

Request with_files_in_memory(const Request& request, const Dependencies& dependencies) {
  const std::span<const Unit> units = dependencies.units;
  Request moved = request;
  std::size_t next = 0;
  moved.source.text = relinked(moved.source.text, units[next++], units);
  for (SourceFile& header : moved.headers)
    header.text = relinked(header.text, units[next++], units);
  for (const auto& [include, target] : units[next++].links) {
    std::ranges::replace(moved.options.pre_includes, include.name, name_in_memory(units[target]));
  }
  for (const Unit& unit : units.subspan(next)) {
    moved.headers.push_back({name_in_memory(unit), line_directive(unit.file.name) +
                                                       relinked(unit.file.text, unit, units)});
  }
  return moved;
}

}  // namespace hitch::source
