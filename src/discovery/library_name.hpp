// What the name of one of NVIDIA's library files tells.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/candidate.hpp"
#include "platform/system.hpp"

namespace hitch::discovery {

struct LibraryName {
  Component component = Component::driver;
  // NVRTC's builtins, not NVRTC itself.
  bool is_builtins = false;
  // The major is 0 where the name has none.
  Version version;
  // Of a driver, such as "570.86.15".
  std::string release;

  bool operator==(const LibraryName&) const = default;
};

// Also reads the names that wheels give their copies, such as "libcudart-9335f6a2.so.12".
std::optional<LibraryName> parse_library_name(std::string_view name, platform::System system);

// The names that NVIDIA gives a library in the supported releases.
std::vector<std::string> usual_names(Component component, platform::System system);

// The CUDA major in which a library's file has this number; 0 unless there is exactly one.
int cuda_major_by_number(Component component, int number);

// The CUDA release that a library belongs to. The major is 0 where that is not known.
Version cuda_version_of(const Candidate& library);

}  // namespace hitch::discovery
