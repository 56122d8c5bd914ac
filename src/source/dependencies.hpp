// The files that a source's includes may lead to. They tell which stand-ins and which of CUDA's
// headers it needs, and which files NVRTC must get in memory.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "discovery/header_sets.hpp"
#include "platform/system.hpp"
#include "source/includes.hpp"
#include "source/request.hpp"
#include "source/watched.hpp"

namespace hitch::source {

// One text of the user's, and the files that its includes lead to.
struct Unit {
  struct Link {
    Include include;
    std::size_t unit;
  };

  // The path as NVRTC would form it, and the decoded text; both empty for a text of the request.
  SourceFile file;
  std::vector<Link> links{};
  // NVRTC would misread the file, or fail to open it.
  bool needs_memory = false;
  // It has #include_next, which depends on the folder that the file was found in.
  bool continues_search = false;
  // It is one of cuhitch's standard headers, under the name that includes give it.
  bool is_stand_in = false;
  // An include gives that name, and not only another stand-in needs it.
  bool is_asked_for = false;
};

struct Dependencies {
  // The source, the headers in memory, the pre-includes as one text, then the user's files and the
  // stand-ins.
  std::vector<Unit> units;
  // Of one unit or more.
  bool needs_memory = false;
  // The sets of CUDA's headers that the user's texts ask for.
  discovery::HeaderSets needed_sets;
  // The names, of stand-ins or of cuda.h, that also lead, from somewhere, to another file.
  std::set<std::string> shared_names;
  // The words in the conditions of the user's texts.
  std::set<std::string> tested;
  // CUDA's cuda.h, if its headers were followed and lead there.
  std::optional<SourceFile> driver_header;
};

// Stops at CUDA's headers, and so is quick.
Dependencies find_dependencies(const Request& request, std::span<const std::string> toolkit_dirs,
                               platform::System system = platform::this_system);

// Goes on through them. The watch, if any, hears of each path that decides what NVRTC is given.
Dependencies find_all_dependencies(const Request& request,
                                   std::span<const std::string> toolkit_dirs, Watch* watch);

}  // namespace hitch::source
