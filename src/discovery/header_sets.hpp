// CUDA's headers come in sets that are packaged apart, so each set is looked for on its own.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/candidate.hpp"
#include "discovery/machine.hpp"

namespace hitch::discovery {

struct HeaderSetRow {
  const char* name;
  const char* title;
  // A file that shows the set to be there.
  const char* marker;
  // One that kernels include.
  const char* example;
  // What pip installs for CUDA 13, and for the earlier majors with a suffix such as "-cu12".
  const char* wheel;
  const char* earlier_wheel;
};

inline constexpr auto header_set_rows = std::to_array<HeaderSetRow>({
    {"runtime", "the runtime's headers", "cuda_fp16.h", "cuda_fp16.h", "nvidia-cuda-runtime",
     "nvidia-cuda-runtime"},
    {"crt", "the compiler's headers", "crt/mma.h", "mma.h", "nvidia-cuda-crt", "nvidia-cuda-nvcc"},
    {"cccl", "CCCL's headers", "cuda/std/cstdint", "cuda/std/type_traits", "nvidia-cuda-cccl",
     "nvidia-cuda-cccl"},
    {"curand", "cuRAND's headers", "curand_kernel.h", "curand_kernel.h", "nvidia-curand",
     "nvidia-curand"},
});

// A bit for each row.
using HeaderSets = std::bitset<header_set_rows.size()>;

// All but cuRAND's come with NVRTC 13.3 and later.
inline constexpr HeaderSets bundled_sets{0b0111};

// The sets that an include of this name needs; none if it is not one of CUDA's names.
HeaderSets sets_needed_by(std::string_view name);

// The command that installs these sets for that NVRTC.
std::string command_to_install(HeaderSets sets, Version nvrtc);

struct FoundSet {
  std::string folder;
  // Without a minor where the headers do not tell.
  Version release;
  // Why these were taken.
  std::string reason;
};

struct Headers {
  [[nodiscard]] HeaderSets found() const;

  std::array<std::optional<FoundSet>, header_set_rows.size()> sets;
  // In the order of NVRTC's search.
  std::vector<std::string> folders;
};

// Takes each set from NVRTC's own release if any searched place has it, and otherwise from another
// release of that major. Among equals, the one that was installed with NVRTC wins.
Headers find_header_sets(const Candidate& nvrtc, const Machine& machine, const Settings& settings);

// The headers with the sets in `folder` put first.
Headers with_bundled_headers(const Headers& headers, const std::string& folder, Version nvrtc);

// The release of the headers that were installed with a library of the same major.
std::optional<Version> version_of_headers(const Candidate& library, const Machine& machine);

// Every libcudadevrt.a of that major, those of this very release first.
std::vector<std::string> find_device_runtimes(const Candidate& nvrtc, const Machine& machine,
                                              const Settings& settings);

}  // namespace hitch::discovery
