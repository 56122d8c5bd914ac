// Checks a file before the system loader sees it. That loader dies on a truncated library and
// blocks on a FIFO.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "discovery/finding.hpp"
#include "discovery/machine.hpp"

namespace hitch::discovery {

struct LibraryFile {
  Flaw flaw;
  // The name that it gives itself; may be empty.
  std::string soname;
  // Where the system loader looks for its dependencies: its RPATH and RUNPATH, as one list.
  std::string run_path;
  // The bare names of the libraries that it links.
  std::vector<std::string> needed;
  bool wants_executable_stack = false;
};

struct Image {
  std::uint64_t size = 0;
  // Gives fewer bytes than asked at the end.
  std::function<std::string(std::uint64_t offset, std::size_t size)> read;
};

LibraryFile inspect_elf(const Image& image, platform::Processor processor, bool is_program = false);
LibraryFile inspect_pe(const Image& image, platform::Processor processor);

LibraryFile inspect_library(const std::string& path, const Machine& machine,
                            bool is_program = false);

}  // namespace hitch::discovery
