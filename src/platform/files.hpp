// Files and folders. Nothing here blocks on a FIFO or a device, and errors are the system's own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace hitch::platform {

enum class FileType : std::uint8_t { missing, regular, folder, other };

struct FileStatus {
  FileType type = FileType::missing;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;  // since 1970
  // Of the last change to the content or the attributes. No program can set it back.
  std::int64_t changed_ns = 0;
  // Equal for two names of one file.
  std::pair<std::uint64_t, std::uint64_t> identity;
  // Owned by this user or by the system's administrator, and writable by nobody else.
  bool is_private = false;
};

// Follows links, so a dangling or looping one is missing.
FileStatus file_status(const std::string& path);

// A regular file, open for reading.
class InputFile {
 public:
  // Gives errc::is_a_directory or errc::not_supported for what is not a regular file.
  static std::optional<InputFile> open(const std::string& path, std::error_code& error);

  InputFile(InputFile&& other) noexcept
      : handle_(std::exchange(other.handle_, -1)), status_(std::move(other.status_)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  [[nodiscard]] const FileStatus& status() const { return status_; }
  // A path that opens this file even after its name is removed; empty if the system has none.
  [[nodiscard]] std::string lasting_path() const;

  // Gives the number of bytes read, which is less than asked only at the end or on an error.
  std::size_t read_at(std::uint64_t offset, void* out, std::size_t size,
                      std::error_code& error) const;

 private:
  explicit InputFile(std::intptr_t handle) : handle_(handle) {}

  std::intptr_t handle_;
  FileStatus status_;
};

// The whole of a regular file, or errc::file_too_large if it holds more than `limit` bytes.
std::optional<std::string> read_file(const std::string& path, std::uint64_t limit,
                                     std::error_code& error);

// Who may read what is created, as far as the process's mask allows. Windows takes only the owner.
enum class Readers : std::uint8_t { owner, all };

// Creates a file that only this user can write. Fails if the name exists; leaves nothing on
// failure.
std::error_code create_private_file(const std::string& path, std::string_view content,
                                    Readers readers = Readers::owner);

// Adds to the end of a file that exists, without losing what other processes add meanwhile.
std::error_code append_to_file(const std::string& path, std::string_view content);

// Creates a folder and its missing parents, which only this user can write.
std::error_code create_private_folders(const std::string& path, Readers readers = Readers::owner);

// Symbolic links, which cuhitch neither makes nor sees on Windows.
std::error_code create_link(const std::string& path, const std::string& target);
std::optional<std::string> link_target(const std::string& path);

// Replaces `to` in one step.
std::error_code rename_file(const std::string& from, const std::string& to);
std::error_code remove_file(const std::string& path);
// Sets the modification time to now.
std::error_code touch_file(const std::string& path);

// The names in a folder that begin with `prefix`, on Windows in any case, and in no order; none if
// it cannot be read.
std::vector<std::string> list_folder(const std::string& path, std::string_view prefix = {});

// The absolute path with every link followed.
std::optional<std::string> real_path(const std::string& path);
// The path itself if it is absolute. Otherwise it is taken from the current folder, or on Windows
// from the current drive if it begins with a separator. No file need be there.
std::optional<std::string> full_path(std::string_view path);
std::optional<std::string> current_folder();

}  // namespace hitch::platform
