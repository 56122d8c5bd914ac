// Reads what a shared library offers to a linker.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace hitch::toolkit {

struct Symbols {
  std::string soname;
  std::set<std::string> functions;
};

// Throws unless it is a whole library for this processor.
Symbols read_symbols(const std::filesystem::path& path);

}  // namespace hitch::toolkit
