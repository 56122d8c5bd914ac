#include "platform/process.hpp"

#include <memory>

#include "platform/paths.hpp"
#include "platform/windows/win32.hpp"

namespace hitch::platform {

// Not getenv: each C runtime in the process keeps a copy of its own, and in the ANSI code page.
std::optional<std::string> variable(const char* name) {
  const std::wstring wide_name = win32::widen(name);
  const auto value = win32::fetch([&](wchar_t* out, DWORD capacity) {
    return GetEnvironmentVariableW(wide_name.c_str(), out, capacity);
  });
  if (!value) return std::nullopt;
  return win32::narrow(*value);
}

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(
      GetEnvironmentStringsW(), &FreeEnvironmentStringsW);
  for (const wchar_t* next = block.get(); next != nullptr && *next != L'\0';) {
    const std::wstring_view entry = next;
    next += entry.size() + 1;
    // One that begins with '=' is a drive's current folder.
    if (!entry.starts_with(L'=')) names.push_back(win32::narrow(entry.substr(0, entry.find(L'='))));
  }
  return names;
}

// Windows has no setuid: an elevated process does not inherit its starter's environment.
bool is_privileged() {
  return false;
}

bool is_root() {
  return false;
}

// Windows limits only the memory that is committed.
bool has_room_for(std::size_t /*size*/) {
  return true;
}

std::optional<std::string> user_cache_folder() {
  if (auto folder = path_variable("LOCALAPPDATA"); folder && is_absolute(*folder)) return folder;
  const auto home = path_variable("USERPROFILE");
  if (home && is_absolute(*home)) return join_path(*home, R"(AppData\Local)");
  return std::nullopt;
}

std::uint64_t process_id() {
  return GetCurrentProcessId();
}

void write_to_standard_error(std::string_view text) {
  HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
  DWORD ignored = 0;
  if (GetConsoleMode(stream, &ignored) != 0) {
    const std::wstring wide = win32::widen(text);
    WriteConsoleW(stream, wide.data(), static_cast<DWORD>(wide.size()), &ignored, nullptr);
  } else {
    WriteFile(stream, text.data(), static_cast<DWORD>(text.size()), &ignored, nullptr);
  }
}

std::uint32_t fork_depth() {
  return 1;
}

void at_fork(void (*)(), void (*)(), void (*)()) {}

std::optional<bool> ask_in_child(bool (*)() noexcept) {
  return std::nullopt;
}

void at_exit(void (*)()) {}

bool is_readable(const void* address) {
  char byte = 0;
  return ReadProcessMemory(GetCurrentProcess(), address, &byte, 1, nullptr) != 0;
}

}  // namespace hitch::platform
