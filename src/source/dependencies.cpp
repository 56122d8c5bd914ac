#include "source/dependencies.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "source/source_text.hpp"
#include "source/stand_ins.hpp"

namespace hitch::source {
namespace {

using platform::FileStatus;
using platform::FileType;

constexpr std::size_t max_file_count = 65536;

// A toolkit's folder may hold other libraries' headers too, as /usr/include does.
struct Folder {
  std::string path;
  bool is_toolkit = false;
};

struct Found {
  std::string path;
  FileStatus status;
  bool is_in_toolkit = false;
};

class Search {
 public:
  Search(const Request& request, std::span<const std::string> toolkit_dirs, platform::System system,
         Watch* watch)
      : request_(request), takes_any_path_(system != platform::System::windows), watch_(watch) {
    for (const std::string& path : request.options.include_dirs) add_folder(path, toolkit_dirs);
    for (const std::string& path : toolkit_dirs) folders_.push_back({path, true});
    for (const SourceFile& header : request.headers) in_memory_.insert(header.name);
  }

  Dependencies run(bool goes_through_toolkit) && {
    const std::size_t pre_includes = request_.headers.size() + 1;
    found_.units.resize(pre_includes + 1);
    follow_unit(0, request_.source);
    for (std::size_t index = 1; index < pre_includes; ++index) {
      follow_unit(index, request_.headers[index - 1]);
    }
    for (const std::string& name : request_.options.pre_includes) {
      follow(pre_includes, {.name = name, .is_quoted = true}, {});
    }
    next_unit_ = pre_includes + 1;
    follow_new_units();
    const discovery::HeaderSets needed = found_.needed_sets;
    while (goes_through_toolkit && !toolkit_.empty()) {
      follow_toolkit_file();
      follow_new_units();
    }
    found_.needed_sets = needed;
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
    folders_.push_back({path, is_toolkit});
  }

  [[nodiscard]] std::optional<Found> look_in(const Folder& folder, const std::string& name,
                                             bool is_watched) const {
    std::string path = platform::join_path(folder.path, name);
    if (watch_ != nullptr && (is_watched || !folder.is_toolkit)) watch_->note(path);
    const FileStatus status = platform::file_status(path);
    if (status.type == FileType::missing || status.type == FileType::folder) return std::nullopt;
    return Found{std::move(path), status, folder.is_toolkit};
  }

  // The host's standard headers in a toolkit's folder would not compile.
  [[nodiscard]] std::optional<Found> resolve(const Include& include, const Folder& beside,
                                             bool has_stand_in) const {
    // NVRTC's own opens tell which of CUDA's headers lead to which.
    const bool is_watched = !beside.is_toolkit || include.name == "cuda.h";
    if (platform::is_absolute(include.name)) return look_in({}, include.name, is_watched);
    if (include.is_quoted) {
      if (auto file = look_in(beside, include.name, is_watched)) return file;
    }
    for (const Folder& folder : folders_) {
      if (has_stand_in && folder.is_toolkit) continue;
      if (auto file = look_in(folder, include.name, is_watched)) return file;
    }
    return std::nullopt;
  }

  // Gives the unit that the include leads to, if it leads to a stand-in or a file of the user's.
  std::optional<std::size_t> reach(const Include& include, const Folder& beside) {
    if (in_memory_.contains(include.name)) return std::nullopt;
    if (include.name.starts_with(stand_in_prefix)) {
      const std::string name = include.name.substr(stand_in_prefix.size());
      if (is_stand_in(name)) add_stand_in(name);
      return std::nullopt;
    }
    const auto [place, is_new] =
        reached_.try_emplace(concat(beside.is_toolkit ? "t" : "u", include.is_quoted ? "\"" : "<",
                                    include.is_quoted ? beside.path : "", "\n", include.name));
    if (!is_new) return place->second;
    const bool has_stand_in = is_stand_in(include.name);
    const auto file = resolve(include, beside, has_stand_in);
    if (file && (has_stand_in || (include.name == "cuda.h" && !file->is_in_toolkit))) {
      found_.shared_names.insert(include.name);
    }
    const discovery::HeaderSets sets = discovery::sets_needed_by(include.name);
    if (!file || file->is_in_toolkit) found_.needed_sets |= sets;
    if (file) {
      const bool is_cudas = file->is_in_toolkit && (beside.is_toolkit || sets.any());
      place->second = visit(*file, is_cudas && nvrtc_can_open(file->path));
    } else if (has_stand_in && (!beside.is_toolkit || is_c_stand_in(include.name))) {
      // CCCL would take a C++ header for a sign of the host's library.
      place->second = add_stand_in(include.name);
      found_.units[*place->second].is_asked_for = true;
    }
    return place->second;
  }

  std::size_t add_stand_in(const std::string& name) {
    const auto [place, is_new] = visited_.try_emplace(name, found_.units.size());
    if (is_new) found_.units.push_back({.file = {name, stand_in_text(name)}, .is_stand_in = true});
    return *place->second;
  }

  std::optional<std::size_t> visit(const Found& file, bool is_cudas) {
    // Paths with ".." can name one file without end. But through a link in another folder, the same
    // file has other neighbours.
    const auto folder =
        platform::file_status(platform::join_path(platform::parent_folder(file.path), "."));
    const auto [place, is_new] =
        visited_.try_emplace(concat(file.status.identity.first, " ", file.status.identity.second,
                                    " ", folder.identity.first, " ", folder.identity.second));
    if (!is_new) return place->second;
    if (is_cudas) {
      toolkit_.push_back(file.path);
    } else {
      place->second = read(file.path);
    }
    return place->second;
  }

  std::optional<std::string> read_within_limits(const std::string& path) {
    std::error_code error;
    std::optional<std::string> bytes;
    if (visited_.size() <= max_file_count) bytes = platform::read_file(path, room_, error);
    if (bytes) room_ -= bytes->size();
    return bytes;
  }

  std::optional<std::size_t> read(const std::string& path) {
    if (watch_ != nullptr) watch_->note(path);
    const auto bytes = read_within_limits(path);
    if (!bytes) return std::nullopt;
    // A file that cannot be decoded is a fault only if the compiler does include it.
    auto text = decode_source(*bytes, "this file");
    found_.units.push_back(
        {.file = {path,
                  text ? std::move(*text) : concat("#error ", text.failure().message(), "\n")},
         .needs_memory = needs_decoding(*bytes) || !nvrtc_can_open(path)});
    found_.needs_memory = found_.needs_memory || found_.units.back().needs_memory;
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
    found_.tested.insert(scan.tested.begin(), scan.tested.end());
    found_.units[unit].continues_search = scan.continues_search;
    const Folder beside{std::string(platform::parent_folder(file.name))};
    for (Include& include : scan.includes) follow(unit, as_searched(std::move(include)), beside);
  }

  // One stand-in always leads to another, and a C one does without CCCL where that is missing.
  void follow_stand_in(std::size_t unit) {
    const discovery::HeaderSets needed = found_.needed_sets;
    const bool needs_cccl = stand_in_needs_cccl(found_.units[unit].file.name);
    for (Include& include : scan_includes(found_.units[unit].file.text).includes) {
      follow(unit, std::move(include), {});
    }
    if (!needs_cccl) found_.needed_sets = needed;
  }

  void follow_new_units() {
    for (; next_unit_ < found_.units.size(); ++next_unit_) {
      if (found_.units[next_unit_].is_stand_in) {
        follow_stand_in(next_unit_);
      } else {
        follow_unit(next_unit_, found_.units[next_unit_].file);
      }
    }
  }

  void follow_toolkit_file() {
    const std::string path = std::move(toolkit_.back());
    toolkit_.pop_back();
    const auto text = decode_source(read_within_limits(path).value_or(""), path);
    if (!text) return;
    const Folder beside{std::string(platform::parent_folder(path)), true};
    if (platform::file_name(path) == "cuda.h" && text->find("CUDAAPI") != std::string::npos)
      found_.driver_header = {path, *text};
    for (const Include& include : scan_includes(*text).includes)
      reach(as_searched(include), beside);
  }

  const Request& request_;
  bool takes_any_path_;
  Watch* watch_;
  std::vector<Folder> folders_;
  std::set<std::string> in_memory_;
  std::map<std::string, std::optional<std::size_t>> reached_;
  std::map<std::string, std::optional<std::size_t>> visited_;
  std::size_t next_unit_ = 0;
  std::vector<std::string> toolkit_;
  std::uint64_t room_ = max_text_size;
  Dependencies found_;
};

}  // namespace

Dependencies find_dependencies(const Request& request, std::span<const std::string> toolkit_dirs,
                               platform::System system) {
  return Search(request, toolkit_dirs, system, nullptr).run(false);
}

Dependencies find_all_dependencies(const Request& request,
                                   std::span<const std::string> toolkit_dirs, Watch* watch) {
  return Search(request, toolkit_dirs, platform::this_system, watch).run(true);
}

}  // namespace hitch::source
