// Which arrays a pointer parameter plainly means. docs/kernels.md has the same rules.
#pragma once

#include <cstdint>
#include <string_view>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

// Bit N is set if an array of the element type N suits such a pointer.
std::uint64_t accepted_elements(const Pointee& pointee);

cuhitch_parameter_info info_of(const Parameter& parameter);

// A kernel that uses an address which is no multiple of this ends its context.
std::uint32_t alignment_of(const Parameter& parameter);

// Such as "float32", or "vectors of 4 float32".
std::string describe(const Pointee& pointee);

// `subject` is such as "argument 2 of k".
Result<> check_array(const Pointee& pointee, std::int32_t element_type, bool is_read_only,
                     std::string_view subject);

Result<> check_copy(std::int32_t target_type, std::int32_t source_type);

}  // namespace hitch
