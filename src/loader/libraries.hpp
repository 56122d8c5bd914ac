// The libraries that this process uses. Each is loaded once, apart from the others, and for good.
#pragma once

#include <vector>

#include "discovery/candidate.hpp"
#include "discovery/header_sets.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "status/result.hpp"

namespace hitch::loader {

struct LoadedLibrary {
  platform::Library library;
  // Its version is the library's own answer, wherever asking does not initialise CUDA.
  Candidate candidate;
  // Its files as they were when it was opened. An upgrade replaces them, but not the running code.
  platform::FileStatus file;
  platform::FileStatus builtins_file;
};

// Checks a caller's CUHITCH_LIBRARY_ number.
Result<Component> component_of(std::int32_t library);

// Loads on first use, and settles the driver first. Takes no lock after a success. A failure is
// CUHITCH_ERROR_LIBRARY_NOT_FOUND, and is remembered until the program loads or configures again.
Result<const LoadedLibrary*> load(Component component);

// Null unless it is loaded already.
const LoadedLibrary* loaded(Component component) noexcept;

// What to do where the built-in runtime is loaded, and is not enough.
std::string how_to_get_cudart();

// Every NVRTC that could serve, best first; only the pinned one if there is a pin. Never empty.
// Loads no NVRTC, so that a hit in the kernel cache need not.
Result<std::vector<Candidate>> nvrtc_choices();

// Opens one of those with its builtins, after settling the driver. The best is the one of load().
Result<const LoadedLibrary*> open_nvrtc(const Candidate& candidate);

// CUDA's headers for one of those. They are looked for once.
discovery::Headers headers_of(const Candidate& nvrtc);

// The device runtimes that may link with that NVRTC's code, best first. Its path may be empty.
std::vector<std::string> device_runtimes(const Candidate& nvrtc);

// True once exit() has come to the destructors of an NVRTC or nvJitLink that was opened here.
bool is_nvrtc_shut_down() noexcept;

}  // namespace hitch::loader
