#include "platform/library.hpp"

#include <utility>

#include "platform/paths.hpp"
#include "platform/windows/win32.hpp"

// After windows.h, which it needs.
#include <psapi.h>

namespace hitch::platform {
namespace {

// A library's dependencies are sought beside it and in Windows' safe places, and so neither in the
// current folder nor on PATH.
constexpr DWORD safe_search = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;

std::string path_of_module(HMODULE module) {
  const auto path = win32::fetch(
      [&](wchar_t* out, DWORD capacity) { return GetModuleFileNameW(module, out, capacity); });
  return win32::plain_path(path.value_or(L""));
}

}  // namespace

std::optional<Library> Library::open(const std::string& path, std::string& reason) {
  win32::stay_loaded();
  std::wstring native = win32::native_path(path);
  // To a name without a dot, Windows would add ".dll".
  if (file_name(path).find('.') == std::string_view::npos) native += L'.';

  // A bad file would otherwise bring up a dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
  HMODULE module = LoadLibraryExW(native.c_str(), nullptr, safe_search);
  const DWORD code = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  if (module != nullptr) return Library(module);

  const bool exists = GetFileAttributesW(native.c_str()) != INVALID_FILE_ATTRIBUTES;
  reason = code == ERROR_MOD_NOT_FOUND && exists
               ? "a DLL that it needs is neither beside it nor in the system folder"
               : win32::describe(code);
  return std::nullopt;
}

void* Library::symbol(const char* name) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

void Library::close() {
  if (handle_ != nullptr) FreeLibrary(static_cast<HMODULE>(std::exchange(handle_, nullptr)));
}

// Windows forbids a DllMain to load libraries, and so to call cuhitch.
void with_system_loader(const std::function<void()>& work) {
  work();
}

std::vector<std::string> loaded_library_paths() {
  std::vector<HMODULE> modules;
  DWORD needed = 256 * sizeof(HMODULE);
  while (needed > modules.size() * sizeof(HMODULE)) {
    modules.resize(needed / sizeof(HMODULE));
    if (K32EnumProcessModules(GetCurrentProcess(), modules.data(), needed, &needed) == 0) return {};
  }
  modules.resize(needed / sizeof(HMODULE));

  std::vector<std::string> paths;
  for (HMODULE module : modules) {
    if (module == GetModuleHandleW(nullptr)) continue;
    if (std::string path = path_of_module(module); !path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

std::string own_library_path() {
  constexpr DWORD flags =
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  HMODULE own = nullptr;
  GetModuleHandleExW(flags, reinterpret_cast<const wchar_t*>(&own_library_path), &own);
  return own != nullptr ? path_of_module(own) : "";
}

std::string executable_path() {
  return path_of_module(nullptr);
}

// The first word of a command line knows quotes, but no escapes.
std::string invoked_path() {
  std::wstring_view line = GetCommandLineW();
  const bool is_quoted = line.starts_with(L'"');
  if (is_quoted) line.remove_prefix(1);
  return win32::narrow(line.substr(0, line.find_first_of(is_quoted ? L"\"" : L" \t")));
}

RunPaths program_run_paths() {
  return {};
}

std::string glibc_release() {
  return {};
}

std::string system_folder() {
  return win32::narrow(win32::fetch(GetSystemDirectoryW).value_or(L""));
}

}  // namespace hitch::platform
