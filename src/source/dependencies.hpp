// The files that a compile may read. NVRTC cannot list them, so its search is repeated here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/system.hpp"
#include "source/includes.hpp"
#include "source/request.hpp"

namespace hitch::source {

// One text of the user's, and the files that its includes lead to.
struct Unit {
  struct Link {
    Include include;
    std::size_t unit;
  };

  // The path as NVRTC would form it, and the decoded text; both empty for a text of the request.
  SourceFile file;
  std::vector<Link> links;
};

struct Dependencies {
  // The source, the headers in memory, the pre-includes as one text, then the user's files.
  std::vector<Unit> units;
  // A digest of where each include leads, and of what is there.
  std::string contents;
  // A digest of the files' times, which tells of a change that was undone.
  std::string times;
  // Why the files may not be all that matters; empty if they are.
  std::string doubt;
  // NVRTC would misread one of the files, or fail to open it.
  bool needs_memory = false;
};

Dependencies find_dependencies(const Request& request, std::span<const std::string> toolkit_dirs,
                               platform::System system = platform::this_system);

// The request with each of the user's files as a header in memory. NVRTC finds those by their exact
// names alone, so the includes that lead to them are rewritten.
Request with_files_in_memory(const Request& request, const Dependencies& dependencies);

}  // namespace hitch::source
