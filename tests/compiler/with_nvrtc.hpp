// What the tests with a real NVRTC share. The build pins one, and names it in CUHITCH_TEST_NVRTC.
#pragma once

#include <gtest/gtest.h>
#include <cuhitch/cuhitch.hpp>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "discovery/candidate.hpp"
#include "loader/configuration.hpp"
#include "platform/library.hpp"
#include "platform/paths.hpp"
#include "support/process.hpp"
#include "support/releases.hpp"
#include "support/temporary_folder.hpp"

// A test in a process of its own, whose current folder is `folder`. The cache is on, in "cache".
#define NVRTC_TEST(Suite, Name)                             \
  void Suite##Name(const support::TemporaryFolder& folder); \
  TEST(Suite, Name) {                                       \
    with_nvrtc::run(Suite##Name);                           \
  }                                                         \
  void Suite##Name([[maybe_unused]] const support::TemporaryFolder& folder)

namespace with_nvrtc {

namespace fs = std::filesystem;
using cuhitch::CompileSettings;
using cuhitch::Program;
using support::contains;
using support::set_variable;

inline void run(const std::function<void(const support::TemporaryFolder&)>& scenario) {
  const support::TemporaryFolder folder;
  support::in_fresh_process([&] {
    fs::current_path(folder.path());
    set_variable("CUHITCH_CACHE_DIR", folder / "cache");
    set_variable("CUHITCH_CACHE_MAX_MB", "");
    try {
      scenario(folder);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  });
}

#ifndef _WIN32
// Gives the child's wait status, which is 0 if the scenario gave true.
inline int in_child(const std::function<bool()>& scenario) {
  const pid_t child = fork();
  if (child == 0) std::exit(scenario() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}
#endif

inline hitch::Version release() {
  return hitch::parse_version(support::required_variable("CUHITCH_TEST_NVRTC")).value();
}

// One of the releases that every run has. Any other is refused in the full run too, where it would
// be at hand.
inline std::string release_folder(const std::string& name) {
  if (!name.empty() && name != "11.8" && name != "12.9" && name != "13.0") {
    throw std::logic_error("the short run has no CUDA " + name + ": use support::in_releases");
  }
  return support::required_variable("CUHITCH_TEST_RELEASES") + "/" + name;
}

// A kernel whose PTX shows the value.
inline std::string storing(const std::string& value) {
  return "extern \"C\" __global__ void k(int* p) { *p = " + value + "; }\n";
}

inline bool stores(const Program& program, int value) {
  return contains(program.ptx(), " " + std::to_string(value) + ";");
}

inline Program build(const std::string& source, CompileSettings settings = {}) {
  if (settings.arch.empty()) settings.arch = "sm_80";
  return cuhitch::compile(source, settings);
}

inline bool is_cached(const Program& program) {
  return program.info().cached != 0;
}

inline cuhitch::Error error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const cuhitch::Error& error) {
    return error;
  }
  return {CUHITCH_OK, "it did not fail"};
}

inline cuhitch::Error build_error(const std::string& source, const CompileSettings& settings = {}) {
  return error_of([&] { build(source, settings); });
}

inline bool is_mapped(const std::string& library) {
  return std::ranges::any_of(hitch::platform::loaded_library_paths(),
                             [&](const std::string& path) { return contains(path, library); });
}

// Copies the pinned NVRTC into "moved" and pins that. Gives the path of its builtins.
inline std::string pin_a_copy(const support::TemporaryFolder& folder) {
  namespace platform = hitch::platform;
  const std::string original = support::required_variable("CUHITCH_NVRTC");
  const std::string builtins =
      platform::this_system == platform::System::windows
          ? "nvrtc-builtins64_" + std::to_string((release().major * 10) + release().minor) + ".dll"
          : "libnvrtc-builtins.so." + to_string(release());
  const auto copy = [&](std::string_view name) {
    return folder.copy(platform::join_path("moved", name),
                       platform::join_path(platform::parent_folder(original), name));
  };
  set_variable("CUHITCH_NVRTC", copy(platform::file_name(original)));
  return copy(builtins);
}

// The usual folders are then below an empty root.
inline void hide_the_machines_cuda(const support::TemporaryFolder& folder) {
  for (const char* variable :
       {"CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PATH"}) {
    set_variable(variable, "");
  }
  hitch::loader::describe_machine_with([root = folder.make_folder("root")] {
    hitch::discovery::Machine machine = hitch::discovery::this_machine();
    machine.root = root;
    return machine;
  });
}

// The build wraps these calls of the library's, so that a test can act at a chosen moment.
inline std::function<void()> before_each_thread;
inline std::function<void()> halfway_through_an_entry;

}  // namespace with_nvrtc
