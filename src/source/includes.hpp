// The files that one text names. Conditions are not evaluated, and macros are not expanded.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hitch::source {

// An #include, or a __has_include.
struct Include {
  std::string name;
  bool is_quoted = false;
  // Where the name stands in the text, with its delimiters.
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct IncludeScan {
  std::vector<Include> includes;
  // It has #include_next.
  bool continues_search = false;
  // The words in its conditions.
  std::vector<std::string> tested;
};

// These take decoded source.
IncludeScan scan_includes(std::string_view text);
bool uses_clock(std::string_view text);

}  // namespace hitch::source
