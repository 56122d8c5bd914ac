#include "discovery/loader_cache.hpp"

#include "discovery/scanning.hpp"
#include "platform/files.hpp"

namespace hitch::discovery {
namespace {

constexpr std::string_view old_magic = "ld.so-1.7.0";
constexpr std::string_view new_magic = "glibc-ld.so.cache1.1";
// Every entry of a damaged cache may name one long path.
constexpr std::size_t most_paths = 1024;

struct Table {
  std::string_view entries;
  std::size_t entry_size = 1;
  // What the entries' offsets count from.
  std::string_view strings;
};

Table find_table(std::string_view bytes) {
  constexpr std::size_t old_header_size = 16;
  constexpr std::size_t old_entry_size = 12;
  constexpr std::size_t new_header_size = 48;
  constexpr std::size_t new_entry_size = 24;
  if (bytes.starts_with(old_magic)) {
    const std::uint64_t end = old_header_size + (field(bytes, 12, 4) * old_entry_size);
    if (end > bytes.size()) return {};
    // The combined format has the same libraries in its old table.
    return {bytes.substr(old_header_size, end - old_header_size), old_entry_size,
            bytes.substr(end)};
  }
  if (!bytes.starts_with(new_magic) || bytes.size() < new_header_size) return {};
  return {bytes.substr(new_header_size, field(bytes, 20, 4) * new_entry_size), new_entry_size,
          bytes};
}

}  // namespace

std::vector<std::string> parse_loader_cache(std::string_view bytes, std::string_view prefix) {
  const Table table = find_table(bytes);
  std::vector<std::string> paths;
  for (std::size_t at = 0; at + table.entry_size <= table.entries.size(); at += table.entry_size) {
    const std::uint64_t name = field(table.entries, at + 4, 4);
    if (name > table.strings.size() || !table.strings.substr(name).starts_with(prefix)) continue;
    const std::string_view path = terminated_text(table.strings, field(table.entries, at + 8, 4));
    if (path.starts_with('/')) paths.emplace_back(path);
    if (paths.size() == most_paths) break;
  }
  return paths;
}

std::vector<std::string> cached_libraries(const Machine& machine, std::string_view prefix) {
  constexpr std::uint64_t largest = std::uint64_t{64} << 20U;
  if (machine.is_windows()) return {};
  std::error_code error;
  const auto bytes = platform::read_file(machine.rooted("/etc/ld.so.cache"), largest, error);
  if (!bytes) return {};
  std::vector<std::string> paths = parse_loader_cache(*bytes, prefix);
  for (std::string& path : paths) path = machine.rooted(path);
  return paths;
}

}  // namespace hitch::discovery
