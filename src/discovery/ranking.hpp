// Which of the files found is best, and why each other one is not. Touches no file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "discovery/finding.hpp"

namespace hitch::discovery {

// What a library has to fit. A major of 0 or an empty text asks for nothing.
struct Needs {
  // For all but the driver: the only version to take, and the newest that the driver runs.
  Version wanted;
  Version driver;
  // The only major of its own to take.
  int own_major = 0;
  // For nvJitLink: the newest of each CUDA major among the files.
  std::map<int, Version> newest;
  // For the runtime: a driver file that it would open by itself, and not survive.
  std::string dangerous_driver;
  // For all but the driver and the runtime.
  int runtime_major = 0;
  bool is_runtime_loaded = false;
  // For the driver: the oldest toolkit there is, given only where a compat driver could work.
  int toolkit_major = 0;
  std::string kernel_release;
};

struct Verdict {
  Finding finding;
  bool usable = false;
  // Why it won, lost or cannot be used.
  std::string reason;
};

// Best first, and the unusable last. The order of `findings` does not matter.
std::vector<Verdict> rank(std::vector<Finding> findings, const Needs& needs);

}  // namespace hitch::discovery
