// The files that one text names. Conditions are not evaluated, so there may be more than NVRTC
// reads, but never fewer.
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
  // Why the outcome depends on more than the text and those files; empty if it does not.
  std::string_view doubt;
  // Some of the causes of doubt.
  bool uses_clock = false;
  bool continues_search = false;
  std::vector<std::string> naming_macros;
};

// Takes decoded source.
IncludeScan scan_includes(std::string_view text);

}  // namespace hitch::source
