// Shared libraries. Every path in the platform layer is UTF-8 on Windows and raw bytes elsewhere.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace hitch::platform {

// An open library. Nothing closes it but close(): a library that CUDA has run in must stay.
class Library {
 public:
  // No library: it has no symbol.
  Library() = default;

  // Opens the file at an absolute path with local symbol scope, or gives the system's reason.
  static std::optional<Library> open(const std::string& path, std::string& reason);

  [[nodiscard]] void* symbol(const char* name) const;
  void close();

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* handle_ = nullptr;
};

// Runs `work` with the lock that the system loader holds around a library's constructors. Whoever
// takes a lock of their own around open() or symbol() must take this one first.
void with_system_loader(const std::function<void()>& work);

// The libraries in this process, in the order of their loading.
std::vector<std::string> loaded_library_paths();

// The absolute path of the file that holds cuhitch, and of the program; empty if unknown.
std::string own_library_path();
std::string executable_path();

// The program's path as it was started, which for a virtual environment's Python is a link. May be
// relative or empty.
std::string invoked_path();

// The program's own lists of folders for the system loader, as its file has them. That loader tries
// the first before LD_LIBRARY_PATH, and the second after. Empty on Windows.
struct RunPaths {
  std::string rpath;
  std::string runpath;
};
RunPaths program_run_paths();

// Such as "2.41"; empty where the C library is another.
std::string glibc_release();

// Where Windows keeps its own libraries and the driver; empty elsewhere.
std::string system_folder();

}  // namespace hitch::platform
