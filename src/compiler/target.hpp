// Which NVRTC compiles, and for which architecture. Nothing here touches a file or a library.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/candidate.hpp"
#include "image/device_code.hpp"
#include "status/result.hpp"

namespace hitch::compiler {

struct Arch {
  // 90 for sm_90.
  int number = 0;
  // 'a' or 'f' for code that is bound to one GPU or one family, otherwise 0.
  char variant = 0;
  // sm_ and not compute_.
  bool has_cubin = true;

  bool operator==(const Arch&) const = default;
};

Result<Arch> parse_arch(std::string_view text);
std::string arch_name(Arch arch);

// A list with commas, in which "all" is the first GPU of each generation that this NVRTC knows.
// Gives each once, from the earliest on.
Result<std::vector<Arch>> parse_archs(std::string_view text, Version nvrtc);

struct Fit {
  const DeviceCode* code;
  // And not its PTX or LTO IR.
  bool is_cubin;
};

// The code that may run on such a GPU, best first. If there is none, it says what would.
Result<std::vector<Fit>> fits_for(std::span<const DeviceCode> codes, int compute_capability);

struct Target {
  // An index into the choices.
  std::size_t nvrtc = 0;
  Arch arch;
  // For a device, PTX for an earlier architecture will do. For a named architecture it will not.
  bool is_for_device = false;
};

// `choices` is the installed NVRTCs, best first. The choice may be one whose reach is not known
// here, because it is newer than cuhitch; confirm_arch() then has the last word.
Result<Target> choose_for_arch(Arch arch, std::span<const Candidate> choices);
Result<Target> choose_for_device(int compute_capability, Version driver,
                                 std::span<const Candidate> choices);

// The architecture to compile for, given those that the loaded NVRTC lists (none, for 11.0).
Result<Arch> confirm_arch(const Target& target, const Candidate& nvrtc,
                          std::span<const int> listed);

// A driver runs the cubins of every release of its own major, but only PTX that is no newer than
// itself.
bool driver_runs(Version driver, Version nvrtc, Arch arch);

// Whether that release is known to compile for the architecture.
bool is_known_to_target(Version nvrtc, Arch arch);

}  // namespace hitch::compiler
