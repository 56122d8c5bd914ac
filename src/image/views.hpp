// The layouts of a kernel's spans and mdspans as text, which is how they travel with its code.
#pragma once

#include <string>
#include <string_view>

#include "image/contents.hpp"

namespace hitch {

// For the parameter of this index and size. Those of one kernel are joined with a space.
std::string view_numbers(std::size_t index, std::uint64_t size, const View& view);

// Gives the parameters their layouts. One that does not fit its parameter is left out.
void apply_views(std::string_view numbers, Signature& signature);

// Takes a decimal number and the mark behind it. 0 if there is none.
std::uint64_t take_number(std::string_view& text);

}  // namespace hitch
