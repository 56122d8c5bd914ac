// The usual conversions for one parameter, worked out beforehand so that each is one comparison.
// What they do not cover is not wrong, only left to convert().
#pragma once

#include <algorithm>
#include <cfloat>

#include "kernel/conversion.hpp"
#include "kernel/elements.hpp"

namespace hitch {

class Shortcut {
 public:
  explicit Shortcut(const Parameter& parameter)
      : misalignment_(static_cast<std::uint8_t>(alignment_of(parameter) - 1)) {
    const auto takes = [&](std::int32_t kind) {
      const cuhitch_argument zero{sizeof zero, kind, {}, 0};
      return hitch::convert(parameter, zero).verdict <= Verdict::buffer;
    };
    takes_buffer_ = takes(CUHITCH_ARGUMENT_BUFFER);
    const auto elements = static_cast<std::uint32_t>(accepted_elements(parameter.pointee));
    const std::uint32_t known = (2U << unsigned{CUHITCH_ELEMENT_OTHER}) - 1;
    accepted_ = {elements & known,
                 parameter.pointee.access == CUHITCH_ACCESS_WRITABLE ? 0 : elements & known};
    // Addresses need checks of their own, and a number for an unknown kind may be refused.
    if (parameter.kind == CUHITCH_PARAMETER_POINTER) return;
    if (parameter.kind == CUHITCH_PARAMETER_UNKNOWN) return;
    is_single_ = takes(CUHITCH_ARGUMENT_FLOAT) && parameter.size == 4;
    if (takes(CUHITCH_ARGUMENT_FLOAT) && parameter.size == 8)
      run(CUHITCH_ARGUMENT_FLOAT) = {0, UINT64_MAX};
    if (!takes(CUHITCH_ARGUMENT_BOOL)) return;
    run(CUHITCH_ARGUMENT_BOOL) = {0, 2};
    const conversion::Range range = conversion::range_of(parameter);
    // An integer of 8 bytes and unknown sign may be an address.
    const std::uint64_t most = takes_buffer_ ? conversion::least_address : range.most;
    const auto least = static_cast<std::uint64_t>(range.least);
    run(CUHITCH_ARGUMENT_UNSIGNED) = {0, most};
    run(CUHITCH_ARGUMENT_SIGNED) = {least, std::min<std::uint64_t>(most, INT64_MAX) - least};
  }

  [[nodiscard]] bool is_aligned(std::uint64_t address) const {
    return (address & misalignment_) == 0;
  }

  [[nodiscard]] bool accepts(const cuhitch_array& array) const {
    const auto type = static_cast<std::uint32_t>(array.element_type);
    return type < 32 && ((accepted_[array.flags & CUHITCH_ARRAY_READ_ONLY] >> type) & 1U) != 0;
  }

  [[nodiscard]] bool takes_buffer() const { return takes_buffer_; }

  // If this gives true, the low bytes of `bits` are as convert() would make them.
  bool convert(const cuhitch_argument& argument, std::uint64_t& bits) const {
    if (argument.kind == CUHITCH_ARGUMENT_FLOAT && is_single_) {
      const auto single = static_cast<float>(argument.value.as_float);
      bits = std::bit_cast<std::uint32_t>(single);
      return std::abs(single) <= FLT_MAX;
    }
    const std::size_t index = static_cast<std::uint32_t>(argument.kind) - 1U;
    bits = argument.value.as_unsigned;
    return index < runs_.size() && bits - runs_[index].first < runs_[index].count;
  }

 private:
  // Values that are passed as they are. A run of signed ones wraps around 0.
  struct Run {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  Run& run(std::size_t kind) { return runs_[kind - 1]; }

  bool takes_buffer_ = false;
  bool is_single_ = false;
  std::uint8_t misalignment_;
  // The element types of writable arrays, and of read-only ones.
  std::array<std::uint32_t, 2> accepted_{};
  std::array<Run, CUHITCH_ARGUMENT_FLOAT> runs_{};
};

}  // namespace hitch
