// What the command knows without a toolkit: the description's verdict on each of NVIDIA's symbols,
// how each library fails, and the files that go into a root.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/libraries.hpp"
#include "toolkit/program/jump.h"

namespace hitch::toolkit {

// A symbol as the releases from `first` to `last` declare it. Those have the form of CUDA_VERSION.
struct Described {
  Component component;
  int first;
  int last;
  const char* symbol;
  jump_way way;
  jump_result result;
  const char* stand_in;
};

struct Codes {
  Component component;
  // 0 for any other.
  int major;
  int absent_library;
  int absent_function;
};

struct File {
  std::string_view path;
  std::string_view text;
};

std::vector<Described> described(Component component, int release);

// The exports of libcuhitch: the mirror's for one library, or else the flat API's.
std::vector<Described> exports_of(std::optional<Component> component);

// For a symbol that is not described.
jump_result result_of(Component component, const std::string& symbol);

// Null for a library that has no way to fail.
const Codes* codes_of(Component component, int major);

// Under "mirror/", "flat/" and "program/".
std::span<const File> files();
std::string_view file(std::string_view path);

// The name of a library in that CUDA major, or else in the first that has it.
std::string usual_soname(Component component, int cuda_major);

}  // namespace hitch::toolkit
