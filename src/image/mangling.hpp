// Parameter types from C++ symbols. Device code uses the Itanium scheme on every system.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "image/contents.hpp"

namespace hitch {

// In what these give, a class or an enum is CUHITCH_PARAMETER_UNKNOWN, a size of 0 means that the
// name does not tell it, and offsets are 0. Both give nothing for a form that they do not know.

// The parameters of the function that has this symbol.
std::optional<Signature> mangled_parameters(std::string_view symbol);

// The parameters of the function type that is the one argument of this function template.
std::optional<Signature> mangled_type_parameters(std::string_view symbol);

// The name as the source has it, such as "ns::scale", without template arguments. Empty if the
// symbol is not mangled.
std::string unmangled_name(std::string_view symbol);

// A name expression without its "&", and with a space only where one parts two words.
std::string compact_name(std::string_view expression);

}  // namespace hitch
