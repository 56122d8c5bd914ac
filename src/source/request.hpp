// What a caller asks to have compiled: checked, decoded and owned.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hitch::source {

// The source and the headers in memory together, as they are given.
inline constexpr std::uint64_t max_text_size = std::uint64_t{256} << 20;

struct Options {
  // One, or several with commas between.
  std::optional<std::string> arch;
  std::string dialect = "c++17";
  std::vector<std::string> include_dirs;
  std::vector<std::string> pre_includes;
  // The rest, for NVRTC as they are.
  std::vector<std::string> others;

  // What a link of the code must be told again, with -dlto.
  std::vector<std::string> for_linker;
  // The macros among those, as lines of #define.
  std::string definitions;
  // Whether a quoted #include looks beside the file that holds it.
  bool searches_beside = true;
  // Debug and line information name the current folder.
  bool records_folder = false;
  bool sets_stack_limit = false;
  // Why the outcome depends on more than the options' text; empty if it does not.
  std::string doubt;
};

struct SourceFile {
  std::string name;
  std::string text;
};

struct Request {
  SourceFile source;
  std::vector<SourceFile> headers;
  // With the architecture and the include folders of the settings.
  Options options;
  std::vector<std::string> names;
  bool may_use_cache = true;
};

}  // namespace hitch::source
