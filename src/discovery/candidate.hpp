// A file that may be one of NVIDIA's libraries, and what is known of it without loading it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/libraries.hpp"

namespace hitch {

// "12.4", or "11" without a minor.
std::string to_string(Version version);

// Reads a version as people write it: "12", "12.4", "12.4.1", "12.x", "v12.4" or "cu124".
std::optional<Version> parse_version(std::string_view text);

// What stands for the path of cuhitch's own runtime, which is no file. Every other is absolute.
inline constexpr std::string_view builtin_path = "builtin";

struct Candidate {
  [[nodiscard]] bool is_builtin() const {
    return component == Component::runtime && path == builtin_path;
  }

  Component component = Component::driver;
  std::string path;
  // The place that led to it, such as "CUDA_HOME".
  std::string source;
  // Its own, which need not be CUDA's.
  Version version;
  // For NVRTC: the builtins of its own release.
  std::string builtins_path;
  // For a library with numbers of its own: the CUDA major that it is built for, or 0 if unknown.
  int cuda_major = 0;
};

}  // namespace hitch
