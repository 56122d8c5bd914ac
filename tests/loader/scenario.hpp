// A made-up machine that holds real libraries, and a process of its own that sees no other.
#pragma once

#include <cuhitch/cuhitch.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "doctor/report.hpp"
#include "loader/configuration.hpp"
#include "support/process.hpp"
#include "support/releases.hpp"
#include "support/temporary_folder.hpp"

using support::contains;
using support::set_variable;

inline constexpr std::int32_t driver = CUHITCH_LIBRARY_DRIVER;
inline constexpr std::int32_t runtime = CUHITCH_LIBRARY_RUNTIME;
inline constexpr std::int32_t nvrtc = CUHITCH_LIBRARY_NVRTC;

// Paths are relative to the machine's root.
class Scenario : public testing::Test {
 protected:
  // The scenario starts with no variable at all.
  void run(const std::function<void()>& scenario) const {
    support::in_fresh_process([&] {
      clearenv();
      set_variable("CUHITCH_CACHE_MAX_MB", "0");
      hitch::loader::describe_machine_with([this] {
        hitch::discovery::Machine machine = hitch::discovery::this_machine();
        machine.root = root.path();
        machine.own_library.clear();
        machine.program_paths = program_paths;
        machine.run_paths = {};
        return machine;
      });
      scenario();
    });
  }

  // A symbolic link would lead the search back to the releases.
  void put(const std::string& path, const std::string& release_file) const {
    const auto from = std::filesystem::canonical(support::in_releases(release_file));
    root.make_folder(std::filesystem::path(path).parent_path());
    std::error_code error;
    std::filesystem::create_hard_link(from, root / path, error);
    if (error) root.copy(path, from);
  }

  void link(const std::string& path, const std::string& target) const {
    root.make_folder(std::filesystem::path(path).parent_path());
    std::filesystem::create_symlink(target, root / path);
  }

  // cudart, NVRTC and its builtins, by their sonames alone.
  void put_libraries(const std::string& folder, const std::string& release) const {
    const std::string from = release + "/lib/";
    for (const auto& file : std::filesystem::directory_iterator(support::in_releases(from))) {
      const std::string name = file.path().filename();
      put(std::filesystem::path(folder) / name, from + name);
    }
  }

  void put_toolkit(const std::string& folder, const std::string& release) const {
    put_libraries(folder + "/lib64", release);
    link(folder + "/include", releases + "/" + release + "/include");
  }

  // 575 is for CUDA 12.9, and 595 for 13.2.
  void put_driver(const std::string& folder, int branch) const {
    put(folder + "/libcuda.so.1", "conda/driver-" + std::to_string(branch) + "/lib/libcuda.so.1");
  }

  void put_stub(const std::string& path) const { put(path, "conda/stub/lib/libcuda.so"); }

  void put_fake_driver(const std::string& folder, const std::string& release = "580.65.06") const {
    root.copy(folder + "/libcuda.so." + release, fake_driver);
    link(folder + "/libcuda.so.1", "libcuda.so." + release);
  }

  void put_kernel_module(const std::string& release) const {
    root.write("proc/driver/nvidia/version", "NVRM version: Kernel Module  " + release + "  Tue\n");
    root.write("proc/driver/nvidia/gpus/0/information", "Model: NVIDIA H100\n");
  }

  void point(const std::string& variable, const std::vector<std::string>& paths) const {
    std::string list;
    for (const std::string& path : paths) list += (list.empty() ? "" : ":") + root / path;
    set_variable(variable, list);
  }

  // Loads the library and gives "VERSION PATH", or else the error.
  [[nodiscard]] std::string load(std::int32_t library) const {
    if (cuhitch_library_load(library) != CUHITCH_OK) return cuhitch_last_error();
    cuhitch_library_info info{};
    info.struct_size = sizeof info;
    EXPECT_EQ(cuhitch_library_get_info(library, &info), CUHITCH_OK);
    const std::string path = info.path;
    return hitch::to_string({info.version_major, info.version_minor}) + " " +
           (path == "builtin" ? path : path.substr(root.path().size() + 1));
  }

  [[nodiscard]] std::string reason(std::int32_t library, const std::string& path) const {
    const auto outcome = hitch::loader::load_and_explain(static_cast<hitch::Component>(library));
    for (const auto& verdict : outcome.search.verdicts) {
      if (verdict.finding.candidate.path == root / path) return verdict.reason;
    }
    return "(not a candidate)";
  }

  [[nodiscard]] bool is_mapped(const std::string& path) const {
    std::ostringstream maps;
    maps << std::ifstream("/proc/self/maps").rdbuf();
    return contains(maps.str(), root / path);
  }

  // Empty, or the error.
  static std::string compile(std::string_view source = "__global__ void k() {}") {
    cuhitch_compile_settings settings{};
    settings.struct_size = sizeof settings;
    settings.arch = "compute_75";
    cuhitch_program program = 0;
    const auto status = cuhitch_program_compile(source.data(), source.size(), &settings, &program);
    return status == CUHITCH_OK ? "" : cuhitch_last_error();
  }

  static hitch::doctor::Report report(bool may_initialise = true, std::uint32_t flags = 0) {
    return hitch::doctor::conclude(hitch::doctor::examine(may_initialise), flags);
  }

  static std::string codes(const hitch::doctor::Report& report) {
    std::string all;
    for (const auto& problem : report.problems) {
      all.append(all.empty() ? "" : " ").append(problem.code);
    }
    return all;
  }

  const std::string releases = support::required_variable("CUHITCH_TEST_RELEASES");
  const std::string fake_driver = support::required_variable("CUHITCH_TEST_FAKE_DRIVER");
  support::TemporaryFolder root;
  std::vector<std::string> program_paths;
};
