#include "cache/settings.hpp"

#include <atomic>
#include <charconv>

#include "discovery/scanning.hpp"
#include "discovery/variables.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"

namespace hitch::cache {
namespace {

constexpr std::uint64_t default_max_mb = 1024;
// So that the limit in bytes fits in 64 bits.
constexpr std::uint64_t largest_max_mb = std::uint64_t{1} << 40;
constexpr std::uint64_t unset = ~std::uint64_t{0};

// Never freed, since another thread may be reading it; a lock would not be safe across fork.
struct ChosenDir {
  std::optional<std::string> path;
  const ChosenDir* earlier;
};

constinit std::atomic<const ChosenDir*> chosen_dir{nullptr};
constinit std::atomic<std::uint64_t> chosen_max_mb{unset};

std::string absolute(const std::string& path) {
  return platform::full_path(path).value_or("");
}

// Read like the other variables, or "~/cache" from a Dockerfile would make a folder named "~".
std::string dir_from_variable() {
  discovery::Machine machine;
  machine.read_variable = platform::variable;
  return discovery::tidy_path(platform::path_variable("CUHITCH_CACHE_DIR").value_or(""), machine);
}

std::optional<std::string> named_dir() {
  if (const ChosenDir* chosen = chosen_dir; chosen != nullptr && chosen->path) return chosen->path;
  const std::string path = dir_from_variable();
  return path.empty() ? std::nullopt : std::optional(absolute(path));
}

}  // namespace

std::string cache_dir() {
  if (auto named = named_dir()) return std::move(*named);
  const auto caches = platform::user_cache_folder();
  return caches ? platform::join_path(*caches, "cuhitch") : "";
}

platform::Readers cache_readers() {
  return platform::is_root() && named_dir() ? platform::Readers::all : platform::Readers::owner;
}

Result<> set_cache_dir(std::optional<std::string> path) {
  if (path && path->empty()) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                "path is empty; pass a folder, or null for the default one");
  }
  if (path) path = absolute(*path);
  auto* chosen = new ChosenDir{std::move(path), nullptr};
  chosen->earlier = chosen_dir.exchange(chosen);
  return {};
}

Result<std::uint64_t> cache_max_mb() {
  if (const std::uint64_t chosen = chosen_max_mb; chosen != unset) return chosen;
  const std::string text(
      discovery::unwrapped(platform::variable("CUHITCH_CACHE_MAX_MB").value_or("")));
  if (text.empty()) return default_max_mb;
  std::uint64_t number = unset;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr == end && number <= largest_max_mb)
    return number;
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "CUHITCH_CACHE_MAX_MB is '", text,
              "', so the cache is off; set it to a whole number of MiB, such as ", default_max_mb);
}

Result<> set_cache_max_mb(std::uint64_t max_mb) {
  if (max_mb > largest_max_mb) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "max_mb is ", max_mb, "; it counts MiB, up to ",
                largest_max_mb);
  }
  chosen_max_mb = max_mb;
  return {};
}

}  // namespace hitch::cache
