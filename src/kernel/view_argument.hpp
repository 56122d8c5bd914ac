// The bytes of a span or an mdspan, made from an array. docs/kernels.md has the same rules.
#pragma once

#include <cstddef>
#include <cstdint>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

// The array has its true size, and has passed the checks of a pointer. `bytes` has the parameter's
// size. A failure's message goes on from "argument 2 of k".
Result<> write_view(const Parameter& parameter, const cuhitch_array& array, std::uint64_t address,
                    std::byte* bytes);

// The same for a null pointer, which gives an empty one.
Result<> write_empty_view(const Parameter& parameter, std::byte* bytes);

}  // namespace hitch
