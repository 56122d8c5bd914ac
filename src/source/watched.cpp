#include "source/watched.hpp"

#include <algorithm>

#include "source/request.hpp"
#include "source/sha256.hpp"
#include "status/text.hpp"

namespace hitch::source {
namespace {

constexpr std::string_view content_mark = "sha256 ";

bool is_as_stamped(const Watched& watched) {
  if (!watched.stamp.starts_with(content_mark)) {
    return stamp_of(platform::file_status(watched.path)) == watched.stamp;
  }
  std::error_code error;
  const auto bytes = platform::read_file(watched.path, max_text_size, error);
  return bytes && stamp_of_content(*bytes) == watched.stamp;
}

}  // namespace

std::string stamp_of(const platform::FileStatus& status) {
  if (status.type == platform::FileType::missing) return "missing";
  if (status.type == platform::FileType::folder) return "folder";
  return concat(status.size, " ", status.modified_ns);
}

std::string stamp_of_content(std::string_view bytes) {
  return concat(content_mark, to_hex(sha256(bytes)));
}

bool are_unchanged(std::span<const Watched> paths) {
  return std::ranges::all_of(paths, is_as_stamped);
}

}  // namespace hitch::source
