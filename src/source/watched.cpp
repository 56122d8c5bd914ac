#include "source/watched.hpp"

#include <algorithm>
#include <chrono>

#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "source/includes.hpp"
#include "source/request.hpp"
#include "source/sha256.hpp"
#include "source/source_text.hpp"
#include "status/text.hpp"

namespace hitch::source {
namespace {

using platform::FileStatus;
using platform::FileType;

std::string stamp_of(const FileStatus& status) {
  if (status.type == FileType::missing) return "missing";
  if (status.type == FileType::folder) return "folder";
  return concat("; ", status.size, " ", status.modified_ns, " ", status.changed_ns, " ",
                status.identity.second);
}

std::string stamp_of_content(std::string_view bytes) {
  return concat("sha256 ", to_hex(sha256(bytes)));
}

// File systems count time in coarse steps, so a file this new can change and keep its status.
bool is_fresh(const FileStatus& status) {
  using std::chrono::nanoseconds;
  const nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return nanoseconds(status.changed_ns) > now - std::chrono::seconds(3);
}

bool is_as_stamped(const Watched& watched) {
  const FileStatus status = platform::file_status(watched.path);
  if (watched.stamp.ends_with(stamp_of(status))) return true;
  std::error_code error;
  const auto bytes = platform::read_file(watched.path, max_text_size, error);
  return bytes && watched.stamp.starts_with(stamp_of_content(*bytes));
}

}  // namespace

bool are_unchanged(std::span<const Watched> paths) {
  return std::ranges::all_of(paths, is_as_stamped);
}

// One missing folder stands for all the names below it.
void Watch::note_missing(std::string path) {
  for (;;) {
    std::string parent(platform::parent_folder(path));
    if (parent.empty() || parent == path || platform::file_status(parent).type != FileType::missing)
      break;
    path = std::move(parent);
  }
  stamps_.emplace(std::move(path), stamp_of({}));
}

void Watch::note(const std::string& path) {
  if (platform::file_name(path) == watch_probe) {
    has_heard_probe_ = true;
    return;
  }
  if (stamps_.contains(path)) return;
  const FileStatus status = platform::file_status(path);
  if (status.type == FileType::missing) return note_missing(path);
  std::string& stamp = stamps_[path] = stamp_of(status);
  if (status.type == FileType::folder) return;
  statuses_[path] = stamp;
  if (is_fresh(status)) stamp.clear();
  std::error_code error;
  const auto bytes = platform::read_file(path, max_text_size, error);
  if (!bytes) {
    doubt_ = concat(path, " was not read: ", error.message());
    return;
  }
  stamp.insert(0, stamp_of_content(*bytes));
  if (const auto text = decode_source(*bytes, path); text && uses_clock(*text)) {
    doubt_ = concat(path, " uses the date or the time");
  }
}

void Watch::add(const Watch& other) {
  stamps_.insert(other.stamps_.begin(), other.stamps_.end());
  statuses_.insert(other.statuses_.begin(), other.statuses_.end());
  if (doubt_.empty()) doubt_ = other.doubt_;
  has_heard_probe_ = has_heard_probe_ || other.has_heard_probe_;
}

std::vector<Watched> Watch::paths() const {
  std::vector<Watched> list;
  list.reserve(stamps_.size());
  for (const auto& [path, stamp] : stamps_) list.push_back({path, stamp});
  return list;
}

std::string Watch::doubt() const {
  if (!has_heard_probe_) return "the files that this NVRTC opens cannot be watched";
  if (!doubt_.empty()) return doubt_;
  const bool is_untouched = std::ranges::all_of(statuses_, [](const auto& file) {
    return stamp_of(platform::file_status(file.first)) == file.second;
  });
  return is_untouched && are_unchanged(paths()) ? "" : "a file that it read has changed since";
}

}  // namespace hitch::source
