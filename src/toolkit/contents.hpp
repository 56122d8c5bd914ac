// What an installed toolkit holds, whichever way it is laid out.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace hitch::toolkit {

#ifdef __aarch64__
inline constexpr std::string_view this_processor = "aarch64";
#else
inline constexpr std::string_view this_processor = "x86_64";
#endif

// Each file or folder by its name.
using Entries = std::map<std::string, std::filesystem::path>;

struct Contents {
  // In the form of CUDA_VERSION.
  int release = 0;
  // nvcc and what it runs, by their places in a root. Empty if it has no nvcc.
  Entries compiler;
  Entries headers;
  Entries libraries;
  // Files that serve only for their symbols.
  Entries stubs;
};

// People also name nvcc, its folder, or one of the folders that Debian and conda keep below.
std::filesystem::path top_of(std::filesystem::path path);

// An added library takes the place of the toolkit's own. Throws if `toolkit` is none, or if an
// added folder has no library of NVIDIA's.
Contents read_contents(const std::filesystem::path& toolkit,
                       std::span<const std::filesystem::path> added);

// The file that a linker would take for "libcublas", or else the wheel's "libcublas.so.12".
std::filesystem::path shared_library(const Entries& entries, const std::string& stem);

}  // namespace hitch::toolkit
