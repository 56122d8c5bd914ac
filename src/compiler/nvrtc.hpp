// One loaded NVRTC. A process may use several, so each has its own table of functions.
#pragma once

#include <string>
#include <vector>

#include "compiler/program.hpp"
#include "compiler/request.hpp"
#include "loader/libraries.hpp"
#include "platform/guest.hpp"
#include "source/watched.hpp"

namespace hitch::compiler {

// The architectures that it lists; none if it is too old to say.
std::vector<int> listed_archs(const loader::LoadedLibrary& nvrtc);

struct Compiled {
  // Without kernel_types.
  DeviceCode code;
  // What the extra expressions became.
  std::vector<std::string> extra_names;
};

struct Setup {
  const loader::LoadedLibrary& nvrtc;
  const discovery::Headers& headers;
  std::string arch;
  // Both are empty where nothing is to be cached.
  source::Watch* watch = nullptr;
  platform::OpenListener listener{};
};

// What cuhitch adds to a request.
struct Extras {
  // After the source.
  std::string text;
  std::vector<SourceFile> headers;
  std::vector<std::string> expressions;
};

// One run of NVRTC.
Result<Compiled> run_nvrtc(const Setup& setup, const Request& request, const Extras& extras = {});

// Gives NVRTC room for a precompiled header of CUB, which its default lacks in 13.5.
void enlarge_precompiled_heap(const loader::LoadedLibrary& nvrtc);

// NVRTC 13.3 and later hold a copy of CUDA's headers. Processes may do this at the same time.
Result<> install_bundled_headers(const loader::LoadedLibrary& nvrtc, const std::string& folder);

}  // namespace hitch::compiler
