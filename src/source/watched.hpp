// The paths that a compile may reach through CUDA's headers. Following those headers takes far
// longer than a cache hit may, so an entry lists the paths, and a hit only looks at each.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "platform/files.hpp"

namespace hitch::source {

struct Watched {
  std::string path;
  // What was there. docs/kernel-cache.md gives the forms.
  std::string stamp;

  bool operator==(const Watched&) const = default;
};

// For CUDA's own headers, which are many and seldom change, and for paths where no file is.
std::string stamp_of(const platform::FileStatus& status);
std::string stamp_of_content(std::string_view bytes);

bool are_unchanged(std::span<const Watched> paths);

}  // namespace hitch::source
