// Makes a folder that build systems take for a CUDA toolkit, and whose libraries are bound at run
// time. Linux only.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hitch::toolkit {

struct Request {
  std::string root;
  // Without one, the headers are the mirror's.
  std::optional<std::string> toolkit;
  // The release that source for the mirror is written for, such as "12.4".
  std::optional<std::string> cuda;
  // Installations of further libraries.
  std::vector<std::string> added;
};

// Gives a report for the user. Throws std::invalid_argument for a request that can never be met.
std::string make_root(const Request& request);

}  // namespace hitch::toolkit
