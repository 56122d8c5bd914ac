#include "cache/folder.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <tuple>

#include "cache/entry.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "source/sha256.hpp"

namespace hitch::cache {
namespace {

using platform::FileStatus;
using platform::FileType;

constexpr std::string_view entry_suffix = ".cuhitch";
constexpr std::string_view part_suffix = ".cuhitch-part";
// Grows by one byte for each block that is stored, so its size tells when the folder is full
// without a listing of the folder.
constexpr std::string_view tally_name = "cuhitch-tally";
constexpr std::uint64_t block_size = 4096;
constexpr std::chrono::nanoseconds longest_write = std::chrono::hours(1);

std::uint64_t blocks_for(std::uint64_t size) {
  return (size + block_size - 1) / block_size;
}

// Leaves a tenth free, so that a full cache is not listed at every store.
std::uint64_t blocks_after_trim(std::uint64_t max_size) {
  return max_size / block_size * 9 / 10;
}

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string entry_name(std::string_view key) {
  return concat(source::to_hex(key), entry_suffix);
}

// Hosts that share the folder may have equal process ids, but hardly at the same nanosecond.
std::string new_part_name() {
  static constinit std::atomic<std::uint64_t> count{0};
  return concat(
      source::to_hex(source::sha256(concat(platform::process_id(), " ", now_ns(), " ", ++count))),
      part_suffix);
}

struct OwnFile {
  std::string path;
  FileStatus status;
  bool is_entry = false;
};

// The entries, and what writers have left unfinished. The folder may hold other files too.
std::vector<OwnFile> own_files(const std::string& folder) {
  constexpr std::size_t digits = 2 * source::Sha256::digest_size;
  std::vector<OwnFile> files;
  for (const std::string& name : platform::list_folder(folder)) {
    if (name.find_first_not_of("0123456789abcdef") != digits) continue;
    const std::string_view suffix = std::string_view(name).substr(digits);
    if (suffix != entry_suffix && suffix != part_suffix) continue;
    std::string path = platform::join_path(folder, name);
    const FileStatus status = platform::file_status(path);
    if (status.type == FileType::regular) files.push_back({path, status, suffix == entry_suffix});
  }
  return files;
}

Failure file_failure(const char* action, const std::string& path, std::error_code error) {
  return fail(CUHITCH_ERROR_FILE, "cannot ", action, " ", path, ": ", error.message());
}

// A folder that cannot be listed must not pass for an empty one.
Result<> check_listable(const std::string& folder) {
  std::error_code error;
  if (platform::InputFile::open(folder, error)) error = make_error_code(std::errc::not_a_directory);
  if (error == std::errc::is_a_directory || error == std::errc::no_such_file_or_directory)
    return {};
  return file_failure("list the cache folder", folder, error);
}

Result<> remove_if_present(const std::string& path) {
  const std::error_code error = platform::remove_file(path);
  if (!error || platform::file_status(path).type == FileType::missing) return {};
  return file_failure("remove", path, error);
}

}  // namespace

std::string CacheFolder::file(std::string_view name) const {
  return platform::join_path(path_, name);
}

bool CacheFolder::is_trusted() const {
  const FileStatus status = platform::file_status(path_);
  return status.type == FileType::missing ? !path_.empty()
                                          : status.type == FileType::folder && status.is_private;
}

std::optional<DeviceCode> CacheFolder::load(std::string_view key) const {
  if (!is_trusted()) return std::nullopt;
  const std::string path = file(entry_name(key));
  std::error_code error;
  const auto input = platform::InputFile::open(path, error);
  // The open file's own owner counts, since the folder could have been swapped meanwhile.
  if (!input || !input->status().is_private || input->status().size > max_size_)
    return std::nullopt;
  std::string bytes(input->status().size, '\0');
  bytes.resize(input->read_at(0, bytes.data(), bytes.size(), error));
  auto code = decode_entry(key, bytes);
  if (code) std::ignore = platform::touch_file(path);
  return code;
}

// No flush to the disk comes first: what a power cut leaves fails its checksum.
Result<> CacheFolder::publish(std::string_view name, std::string_view content) const {
  const std::string part = file(new_part_name());
  if (const auto error = platform::create_private_file(part, content, readers_)) {
    return file_failure("write", part, error);
  }
  const std::error_code error = platform::rename_file(part, file(name));
  if (!error) return {};
  std::ignore = platform::remove_file(part);
  return file_failure("replace", file(name), error);
}

Result<> CacheFolder::store(std::string_view key, const DeviceCode& code,
                            const std::vector<source::Watched>& watched) const {
  const std::string bytes = encode_entry(key, code, watched);
  const std::uint64_t blocks = blocks_for(bytes.size());
  if (blocks > blocks_after_trim(max_size_)) {
    return fail(CUHITCH_ERROR_TOO_LARGE, "its ", bytes.size(), " bytes are too many for the cache");
  }
  if (const auto error = platform::create_private_folders(path_, readers_)) {
    return file_failure("make", path_, error);
  }
  if (!is_trusted()) return fail(CUHITCH_ERROR_FILE, "other users can write to ", path_);

  // Counted first, so that what a killed writer leaves is counted too.
  const std::string tally = file(tally_name);
  const bool is_counted = !platform::append_to_file(tally, std::string(blocks, '.'));
  HITCH_TRY(publish(entry_name(key), bytes));
  if (!is_counted || platform::file_status(tally).size > max_size_ / block_size) trim();
  return {};
}

std::string CacheFolder::scratch_path() const {
  constexpr std::uint64_t least_size = std::uint64_t{512} << 20;
  const bool serves =
      max_size_ >= least_size && !platform::create_private_folders(path_, readers_) && is_trusted();
  return serves ? file(new_part_name()) : "";
}

void CacheFolder::trim() const {
  std::vector<OwnFile> files = own_files(path_);
  std::ranges::sort(files, std::greater(),
                    [](const OwnFile& own) { return own.status.modified_ns; });
  const std::int64_t abandoned_before = now_ns() - longest_write.count();
  std::uint64_t kept = 0;
  bool is_full = false;
  for (const OwnFile& own : files) {
    const std::uint64_t blocks = blocks_for(own.status.size);
    const bool is_abandoned = !own.is_entry && own.status.modified_ns < abandoned_before;
    is_full = is_full || (!is_abandoned && kept + blocks > blocks_after_trim(max_size_));
    if (is_abandoned || is_full) {
      std::ignore = platform::remove_file(own.path);
    } else {
      kept += blocks;
    }
  }
  // Without a new tally, the next store lists the folder again.
  (void)publish(tally_name, std::string(kept, '.'));
}

Result<CacheUsage> CacheFolder::usage() const {
  HITCH_TRY(check_listable(path_));
  CacheUsage total;
  for (const OwnFile& own : own_files(path_)) {
    if (own.is_entry) ++total.entry_count;
    total.size += own.status.size;
  }
  return total;
}

Result<> CacheFolder::clear() const {
  if (path_.empty()) return {};
  HITCH_TRY(check_listable(path_));
  Result<> outcome = remove_if_present(file(tally_name));
  for (const OwnFile& own : own_files(path_)) {
    if (auto removed = remove_if_present(own.path); !removed) outcome = std::move(removed);
  }
  return outcome;
}

}  // namespace hitch::cache
