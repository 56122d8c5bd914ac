#include "platform/files.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>

#include "platform/paths.hpp"
#include "platform/windows/access.hpp"
#include "platform/windows/win32.hpp"

namespace hitch::platform {
namespace {

// One read or write counts in 32 bits.
constexpr std::size_t largest_transfer = std::size_t{1} << 30U;
// So that a file which cuhitch has open can still be replaced or removed.
constexpr DWORD share_everything = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// Opens a folder too.
HANDLE open_existing(const std::string& path, DWORD access, DWORD flags = 0) {
  return CreateFileW(win32::native_path(path).c_str(), access, share_everything, nullptr,
                     OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr);
}

std::error_code outcome(BOOL succeeded) {
  return succeeded != 0 ? std::error_code() : win32::error_code();
}

std::uint64_t joined(DWORD high, DWORD low) {
  return (std::uint64_t{high} << 32U) | low;
}

std::int64_t ns_since_1970(std::uint64_t ticks) {
  constexpr std::uint64_t ticks_before_1970 = 116'444'736'000'000'000;
  constexpr std::uint64_t ns_per_tick = 100;
  return static_cast<std::int64_t>((ticks - ticks_before_1970) * ns_per_tick);
}

// Some RAM disks and virtual drives cannot tell where a file lies.
std::string final_path(HANDLE file, const std::string& opened_as) {
  const auto path = win32::fetch([&](wchar_t* out, DWORD capacity) {
    return GetFinalPathNameByHandleW(file, out, capacity, VOLUME_NAME_DOS);
  });
  return win32::plain_path(path ? *path : win32::native_path(opened_as));
}

FileStatus status_of(HANDLE file, const std::string& path) {
  BY_HANDLE_FILE_INFORMATION raw{};
  if (GetFileType(file) != FILE_TYPE_DISK || GetFileInformationByHandle(file, &raw) == 0) {
    FileStatus device;
    device.type = FileType::other;
    return device;
  }
  std::uint64_t number = joined(raw.nFileIndexHigh, raw.nFileIndexLow);
  // Some network drives give every file the same number.
  if (number == 0 || ~number == 0) number = std::hash<std::string>()(final_path(file, path));
  const bool is_folder = (raw.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  const auto written =
      joined(raw.ftLastWriteTime.dwHighDateTime, raw.ftLastWriteTime.dwLowDateTime);
  FILE_BASIC_INFO times{};
  GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
  return {.type = is_folder ? FileType::folder : FileType::regular,
          .size = joined(raw.nFileSizeHigh, raw.nFileSizeLow),
          .modified_ns = ns_since_1970(written),
          .changed_ns = ns_since_1970(std::max<std::uint64_t>(times.ChangeTime.QuadPart, written)),
          .identity = {raw.dwVolumeSerialNumber, number},
          .is_private = win32::is_private(file)};
}

std::error_code write_all(HANDLE file, std::string_view content) {
  while (!content.empty()) {
    const auto size = static_cast<DWORD>(std::min(content.size(), largest_transfer));
    DWORD written = 0;
    if (WriteFile(file, content.data(), size, &written, nullptr) == 0) return win32::error_code();
    content.remove_prefix(written);
  }
  return {};
}

// FILE_RENAME_INFO as Windows 10 has it; older headers know neither the flags nor their class.
struct RenameRequest {
  DWORD flags;
  HANDLE root;
  DWORD name_size;
  wchar_t name[1];
};

DWORD try_rename(const std::string& from, const std::wstring& to) {
  constexpr DWORD replace = 1;
  constexpr DWORD even_if_open = 2;
  constexpr auto rename_with_flags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);

  const win32::Handle file(open_existing(from, DELETE, FILE_FLAG_OPEN_REPARSE_POINT));
  if (!file) return GetLastError();
  const auto name_size = static_cast<DWORD>(to.size() * sizeof(wchar_t));
  std::vector<char> bytes(sizeof(RenameRequest) + name_size);
  const auto ask = [&](FILE_INFO_BY_HANDLE_CLASS kind, DWORD flags) {
    const RenameRequest request{flags, nullptr, name_size, {}};
    std::memcpy(bytes.data(), &request, offsetof(RenameRequest, name));
    std::memcpy(bytes.data() + offsetof(RenameRequest, name), to.data(), name_size);
    return SetFileInformationByHandle(file.get(), kind, bytes.data(),
                                      static_cast<DWORD>(bytes.size())) != 0;
  };
  if (ask(rename_with_flags, replace | even_if_open) || ask(FileRenameInfo, replace)) return 0;
  return GetLastError();
}

bool starts_with_any_case(std::wstring_view name, std::wstring_view prefix) {
  const auto length = static_cast<int>(prefix.size());
  if (name.size() < prefix.size()) return false;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is given
  return CompareStringOrdinal(name.data(), length, prefix.data(), length, TRUE) == CSTR_EQUAL;
}

}  // namespace

FileStatus file_status(const std::string& path) {
  HANDLE opened = open_existing(path, FILE_READ_ATTRIBUTES | READ_CONTROL);
  if (opened == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED) {
    opened = open_existing(path, FILE_READ_ATTRIBUTES);
  }
  const win32::Handle file(opened);
  return file ? status_of(file.get(), path) : FileStatus{};
}

std::optional<InputFile> InputFile::open(const std::string& path, std::error_code& error) {
  HANDLE handle = open_existing(path, GENERIC_READ);
  if (handle == INVALID_HANDLE_VALUE) {
    error = win32::error_code();
    return std::nullopt;
  }
  error.clear();
  InputFile file(reinterpret_cast<std::intptr_t>(handle));
  file.status_ = status_of(handle, path);
  if (file.status_.type == FileType::regular) return file;
  error = std::make_error_code(file.status_.type == FileType::folder ? std::errc::is_a_directory
                                                                     : std::errc::not_supported);
  return std::nullopt;
}

InputFile::~InputFile() {
  if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

std::string InputFile::lasting_path() const {
  return {};
}

std::size_t InputFile::read_at(std::uint64_t offset, void* out, std::size_t size,
                               std::error_code& error) const {
  error.clear();
  // Windows gives the two highest offsets other meanings.
  if (static_cast<std::int64_t>(offset) < 0) return 0;
  std::size_t done = 0;
  while (done < size) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset + done);
    place.OffsetHigh = static_cast<DWORD>((offset + done) >> 32U);
    const auto wanted = static_cast<DWORD>(std::min(size - done, largest_transfer));
    DWORD got = 0;
    const BOOL succeeded = ReadFile(reinterpret_cast<HANDLE>(handle_),
                                    static_cast<char*>(out) + done, wanted, &got, &place);
    if (succeeded == 0 && GetLastError() != ERROR_HANDLE_EOF) error = win32::error_code();
    if (succeeded == 0 || got == 0) break;
    done += got;
  }
  return done;
}

std::error_code create_private_file(const std::string& path, std::string_view content,
                                    Readers /*readers*/) {
  const std::wstring native = win32::native_path(path);
  const win32::Handle file(CreateFileW(native.c_str(), GENERIC_WRITE, share_everything,
                                       win32::private_attributes(), CREATE_NEW,
                                       FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
  if (!file) return win32::error_code();
  const std::error_code error = write_all(file.get(), content);
  if (error) DeleteFileW(native.c_str());
  return error;
}

std::error_code append_to_file(const std::string& path, std::string_view content) {
  const win32::Handle file(open_existing(path, FILE_APPEND_DATA, FILE_FLAG_OPEN_REPARSE_POINT));
  return file ? write_all(file.get(), content) : win32::error_code();
}

std::error_code create_private_folders(const std::string& path, Readers /*readers*/) {
  if (file_status(path).type == FileType::folder) return {};
  const std::wstring native = win32::native_path(path);
  const auto make = [&] {
    return outcome(CreateDirectoryW(native.c_str(), win32::private_attributes()));
  };
  std::error_code error = make();
  const std::string parent(parent_folder(path));
  if (error == std::errc::no_such_file_or_directory && !parent.empty() && parent != path) {
    error = create_private_folders(parent);
    if (!error) error = make();
  }
  // Another process may have made it meanwhile.
  return error && file_status(path).type != FileType::folder ? error : std::error_code();
}

std::error_code create_link(const std::string& /*path*/, const std::string& /*target*/) {
  return std::make_error_code(std::errc::not_supported);
}

std::optional<std::string> link_target(const std::string& /*path*/) {
  return std::nullopt;
}

// A virus scanner holds a new file for a moment, and only NTFS can replace one that is being read.
std::error_code rename_file(const std::string& from, const std::string& to) {
  constexpr DWORD longest_pause_ms = 128;
  const std::wstring target = win32::native_path(to);
  for (DWORD pause_ms = 1;; pause_ms *= 2) {
    const DWORD code = try_rename(from, target);
    if (code == 0) return {};
    const bool may_pass = code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION;
    if (!may_pass || pause_ms > longest_pause_ms) return win32::error_code(code);
    Sleep(pause_ms);
  }
}

std::error_code remove_file(const std::string& path) {
  return outcome(DeleteFileW(win32::native_path(path).c_str()));
}

std::error_code touch_file(const std::string& path) {
  const win32::Handle file(open_existing(path, FILE_WRITE_ATTRIBUTES));
  if (!file) return win32::error_code();
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  return outcome(SetFileTime(file.get(), nullptr, &now, &now));
}

std::vector<std::string> list_folder(const std::string& path, std::string_view prefix) {
  std::vector<std::string> names;
  if (path.empty()) return names;
  WIN32_FIND_DATAW entry{};
  HANDLE first =
      FindFirstFileExW(win32::native_path(join_path(path, "*")).c_str(), FindExInfoBasic, &entry,
                       FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  if (first == INVALID_HANDLE_VALUE) return names;
  const std::unique_ptr<void, decltype(&FindClose)> search(first, &FindClose);
  const std::wstring wide_prefix = win32::widen(prefix);
  do {
    const std::wstring_view name = entry.cFileName;
    if (starts_with_any_case(name, wide_prefix) && name != L"." && name != L"..") {
      names.push_back(win32::narrow(name));
    }
  } while (FindNextFileW(search.get(), &entry) != 0);
  return names;
}

std::optional<std::string> real_path(const std::string& path) {
  const win32::Handle file(open_existing(path, FILE_READ_ATTRIBUTES));
  if (!file) return std::nullopt;
  return final_path(file.get(), path);
}

std::optional<std::string> full_path(std::string_view path) {
  if (is_absolute(path)) return std::string(path);
  const std::wstring full = win32::native_path(path.empty() ? "." : path);
  if (full.empty()) return std::nullopt;
  return win32::plain_path(full);
}

std::optional<std::string> current_folder() {
  return full_path(".");
}

}  // namespace hitch::platform
