// Where the kernel cache is and how large it may grow: by a setter, a variable or the default.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "platform/files.hpp"
#include "status/result.hpp"

namespace hitch::cache {

// An absolute path; empty if there is no place for a cache.
std::string cache_dir();
Result<> set_cache_dir(std::optional<std::string> path);

// Root names a folder to fill it for others, as while building an image.
platform::Readers cache_readers();

// Fails if the variable does not hold a number.
Result<std::uint64_t> cache_max_mb();
Result<> set_cache_max_mb(std::uint64_t max_mb);

}  // namespace hitch::cache
