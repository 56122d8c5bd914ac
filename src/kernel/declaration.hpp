// A kernel's parameters as its user declares them, for an image that tells only their sizes.
#pragma once

#include <string_view>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

// Adds what the declaration, such as "const float* x, int n", says to what is known. Fails if the
// two are at odds.
Result<> apply_declaration(std::string_view declaration, std::string_view kernel, Signature& known);

}  // namespace hitch
