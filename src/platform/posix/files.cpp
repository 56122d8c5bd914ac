#include "platform/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "platform/paths.hpp"

namespace hitch::platform {
namespace {

std::error_code errno_code() {
  return {errno, std::generic_category()};
}

std::error_code outcome(int result) {
  return result == 0 ? std::error_code() : errno_code();
}

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileType::regular;
  return S_ISDIR(mode) ? FileType::folder : FileType::other;
}

FileStatus status_of(const struct stat& raw) {
  constexpr std::int64_t ns_per_second = 1'000'000'000;
  return {.type = type_of(raw.st_mode),
          .size = static_cast<std::uint64_t>(raw.st_size),
          .modified_ns = (raw.st_mtim.tv_sec * ns_per_second) + raw.st_mtim.tv_nsec,
          .changed_ns = (raw.st_ctim.tv_sec * ns_per_second) + raw.st_ctim.tv_nsec,
          .identity = {raw.st_dev, raw.st_ino},
          .is_private = (raw.st_uid == 0 || raw.st_uid == geteuid()) &&
                        (raw.st_mode & (S_IWGRP | S_IWOTH)) == 0};
}

// A write past the limit on file sizes would end the process with a signal.
bool exceeds_size_limit(int descriptor, std::size_t added) {
  rlimit limit{};
  struct stat raw{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         fstat(descriptor, &raw) == 0 && static_cast<rlim_t>(raw.st_size) + added > limit.rlim_cur;
}

std::error_code write_all(int descriptor, std::string_view content) {
  if (exceeds_size_limit(descriptor, content.size())) return {EFBIG, std::generic_category()};
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return errno_code();
    if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
  }
  return {};
}

std::optional<std::string> adopt(char* allocated) {
  const std::unique_ptr<char, decltype(&std::free)> text(allocated, &std::free);
  if (!text) return std::nullopt;
  return text.get();
}

}  // namespace

FileStatus file_status(const std::string& path) {
  struct stat raw{};
  return stat(path.c_str(), &raw) == 0 ? status_of(raw) : FileStatus{};
}

std::optional<InputFile> InputFile::open(const std::string& path, std::error_code& error) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
  if (descriptor < 0) {
    error = errno_code();
    return std::nullopt;
  }
  InputFile file(descriptor);
  struct stat raw{};
  error = outcome(fstat(descriptor, &raw));
  if (error) return std::nullopt;
  file.status_ = status_of(raw);
  if (file.status_.type == FileType::regular) return file;
  error = std::make_error_code(file.status_.type == FileType::folder ? std::errc::is_a_directory
                                                                     : std::errc::not_supported);
  return std::nullopt;
}

InputFile::~InputFile() {
  if (handle_ >= 0) close(static_cast<int>(handle_));
}

std::string InputFile::lasting_path() const {
  const std::string path = "/proc/self/fd/" + std::to_string(handle_);
  return file_status(path).identity == status_.identity ? path : "";
}

std::size_t InputFile::read_at(std::uint64_t offset, void* out, std::size_t size,
                               std::error_code& error) const {
  error.clear();
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = pread(static_cast<int>(handle_), static_cast<char*>(out) + done,
                              size - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) error = errno_code();
    if (got <= 0) break;
    done += static_cast<std::size_t>(got);
  }
  return done;
}

std::error_code create_private_file(const std::string& path, std::string_view content,
                                    Readers readers) {
  const mode_t mode = readers == Readers::all ? 0644 : 0600;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) return errno_code();
  std::error_code error = write_all(descriptor, content);
  if (close(descriptor) != 0 && !error) error = errno_code();
  if (error) unlink(path.c_str());
  return error;
}

std::error_code append_to_file(const std::string& path, std::string_view content) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return errno_code();
  const std::error_code error = write_all(descriptor, content);
  return close(descriptor) != 0 && !error ? errno_code() : error;
}

std::error_code create_private_folders(const std::string& path, Readers readers) {
  if (file_status(path).type == FileType::folder) return {};
  const std::string parent(parent_folder(path));
  if (!parent.empty() && parent != path) {
    if (const auto error = create_private_folders(parent, readers)) return error;
  }
  const auto error = outcome(mkdir(path.c_str(), readers == Readers::all ? 0755 : 0700));
  // Another process may have made it meanwhile.
  return error && file_status(path).type != FileType::folder ? error : std::error_code();
}

std::error_code create_link(const std::string& path, const std::string& target) {
  return outcome(symlink(target.c_str(), path.c_str()));
}

std::optional<std::string> link_target(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return target.substr(0, static_cast<std::size_t>(size));
}

std::error_code rename_file(const std::string& from, const std::string& to) {
  return outcome(std::rename(from.c_str(), to.c_str()));
}

std::error_code remove_file(const std::string& path) {
  return outcome(unlink(path.c_str()));
}

std::error_code touch_file(const std::string& path) {
  return outcome(utimensat(AT_FDCWD, path.c_str(), nullptr, 0));
}

std::vector<std::string> list_folder(const std::string& path, std::string_view prefix) {
  std::vector<std::string> names;
  const auto close_folder = [](DIR* open_folder) { closedir(open_folder); };
  const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(path.c_str()));
  if (!folder) return names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(prefix) && name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

std::optional<std::string> real_path(const std::string& path) {
  return adopt(realpath(path.c_str(), nullptr));
}

std::optional<std::string> full_path(std::string_view path) {
  if (is_absolute(path)) return std::string(path);
  const auto folder = current_folder();
  if (!folder) return std::nullopt;
  return join_path(*folder, path.starts_with("./") ? path.substr(2) : path);
}

std::optional<std::string> current_folder() {
  return adopt(getcwd(nullptr, 0));
}

}  // namespace hitch::platform
