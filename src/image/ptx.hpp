// The outline of PTX text: its kernels, their parameters and its variables. The driver judges the
// rest.
#pragma once

#include <string_view>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

// True if the first thing after any comments is ".version".
bool is_ptx(std::string_view text);

// The PTX version as it is written, such as "8.4".
std::string_view ptx_version(std::string_view text);

// Adds the kernels and globals. Fails if the text ends within a declaration, or holds a NUL
// anywhere but at its end.
Result<> read_ptx(std::string_view text, Contents& contents);

}  // namespace hitch
