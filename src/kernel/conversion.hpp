// Turning a tagged value into the bytes of a parameter.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

enum class Verdict : std::uint8_t {
  converted,  // the value is in the low bytes of `bits`
  in_place,   // the value is at the argument's pointer
  buffer,     // the value is the address of the argument's buffer or array
  unknown_kind,
  wrong_kind,
  wrong_size,
  null_bytes,
  out_of_range,
  inexact,
};

struct Conversion {
  Verdict verdict;
  std::uint64_t bits = 0;
};

// The nearest number with this many bits of fraction in 16; nothing if a finite value overflows.
std::optional<std::uint16_t> round_to_16_bits(double value, unsigned fraction_bits);

// The failure for a verdict that is a refusal. `subject` is such as "argument 2 of k(int32)".
[[gnu::cold]] Failure explain_refusal(Verdict verdict, const Parameter& parameter,
                                      const cuhitch_argument& argument, std::string_view subject);

namespace conversion {

enum Rule : std::uint8_t { no, fits, exact, rounds, address, copy };

// A row for each kind of parameter. docs/kernels.md has the same rules. An array for a span or an
// mdspan is left to view_argument.hpp.
constexpr std::array<std::array<Rule, 8>, 11> rules{{
    // clang-format off
    //          signed unsigned bool  float   pointer  buffer   bytes array
    /* unknown  */ {fits,  fits,  fits, rounds, address, address, copy, address},
    /* signed   */ {fits,  fits,  fits, no,     no,      no,      copy, no},
    /* unsigned */ {fits,  fits,  fits, no,     no,      no,      copy, no},
    /* integer  */ {fits,  fits,  fits, no,     address, address, copy, address},
    /* bool     */ {fits,  fits,  fits, no,     no,      no,      copy, no},
    /* float    */ {exact, exact, no,   rounds, no,      no,      copy, no},
    /* bfloat16 */ {exact, exact, no,   rounds, no,      no,      copy, no},
    /* pointer  */ {fits,  fits,  no,   no,     address, address, no,   address},
    /* struct   */ {no,    no,    no,   no,     no,      no,      copy, no},
    /* span     */ {no,    no,    no,   no,     no,      no,      copy, no},
    /* mdspan   */ {no,    no,    no,   no,     no,      no,      copy, no},
    // clang-format on
}};

// No system maps the first page, so a smaller number is a count in a pointer's place.
constexpr std::uint64_t least_address = 4096;

struct Range {
  std::int64_t least;
  std::uint64_t most;
};

// For a parameter of 1, 2, 4 or 8 bytes. Where the sign is not known, either one's range will do.
constexpr Range range_of(const Parameter& parameter) {
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - (8 * parameter.size));
  const auto lowest = static_cast<std::int64_t>(~(all_ones >> 1U));
  switch (parameter.kind) {
    case CUHITCH_PARAMETER_SIGNED:
      return {lowest, all_ones >> 1U};
    case CUHITCH_PARAMETER_UNSIGNED:
    case CUHITCH_PARAMETER_POINTER:
      return {0, all_ones};
    case CUHITCH_PARAMETER_BOOL:
      return {0, 1};
    default:
      return {lowest, all_ones};
  }
}

inline bool is_negative(const cuhitch_argument& argument) {
  return argument.kind == CUHITCH_ARGUMENT_SIGNED && argument.value.as_signed < 0;
}

inline Conversion to_integer(const Parameter& parameter, const cuhitch_argument& argument) {
  const std::uint32_t size = parameter.size;
  if (size != 4 && size != 8 && size != 2 && size != 1) return {Verdict::wrong_kind};
  const std::uint64_t bits = argument.value.as_unsigned;
  if (argument.kind == CUHITCH_ARGUMENT_BOOL) return {Verdict::converted, bits != 0 ? 1U : 0U};
  const Range range = range_of(parameter);
  if (is_negative(argument) ? argument.value.as_signed < range.least : bits > range.most) {
    return {Verdict::out_of_range};
  }
  if (parameter.kind == CUHITCH_PARAMETER_POINTER && bits != 0 && bits < least_address) {
    return {Verdict::out_of_range};
  }
  return {Verdict::converted, bits};
}

constexpr unsigned fraction_bits(const Parameter& parameter) {
  if (parameter.size == 2) return parameter.kind == CUHITCH_PARAMETER_BFLOAT16 ? 7 : 10;
  return parameter.size == 4 ? 23 : 52;
}

inline Conversion to_float(const Parameter& parameter, double value) {
  if (parameter.size == 4) {
    const auto single = static_cast<float>(value);
    if (std::isinf(single) && !std::isinf(value)) return {Verdict::out_of_range};
    return {Verdict::converted, std::bit_cast<std::uint32_t>(single)};
  }
  if (parameter.size == 8) return {Verdict::converted, std::bit_cast<std::uint64_t>(value)};
  // Two bytes of unknown type may be either kind of float.
  if (parameter.kind == CUHITCH_PARAMETER_UNKNOWN) return {Verdict::wrong_kind};
  const std::optional<std::uint16_t> bits = round_to_16_bits(value, fraction_bits(parameter));
  return bits ? Conversion{Verdict::converted, *bits} : Conversion{Verdict::out_of_range};
}

inline Conversion to_exact_float(const Parameter& parameter, const cuhitch_argument& argument) {
  const bool negative = is_negative(argument);
  const std::uint64_t size = negative ? 0 - argument.value.as_unsigned : argument.value.as_unsigned;
  const int digits = 64 - std::countl_zero(size) - std::countr_zero(size);
  if (digits > static_cast<int>(fraction_bits(parameter)) + 1) return {Verdict::inexact};
  return to_float(parameter, negative ? -static_cast<double>(size) : static_cast<double>(size));
}

}  // namespace conversion

// A struct may hold one, and so may what is known only by its size.
inline bool may_hold_address(const Parameter& parameter) {
  return parameter.size >= sizeof(void*) &&
         (parameter.kind == CUHITCH_PARAMETER_POINTER || is_view(parameter) ||
          parameter.kind == CUHITCH_PARAMETER_STRUCT ||
          parameter.kind == CUHITCH_PARAMETER_INTEGER ||
          parameter.kind == CUHITCH_PARAMETER_UNKNOWN);
}

inline Conversion convert(const Parameter& parameter, const cuhitch_argument& argument) {
  const auto& row = conversion::rules[static_cast<std::size_t>(parameter.kind)];
  const std::size_t column = static_cast<std::uint32_t>(argument.kind) - 1U;
  if (column >= row.size()) return {Verdict::unknown_kind};
  switch (row[column]) {
    case conversion::fits:
      return conversion::to_integer(parameter, argument);
    case conversion::exact:
      return conversion::to_exact_float(parameter, argument);
    case conversion::rounds:
      return conversion::to_float(parameter, argument.value.as_float);
    case conversion::address:
      if (parameter.size != sizeof(void*)) return {Verdict::wrong_kind};
      if (argument.kind != CUHITCH_ARGUMENT_POINTER) return {Verdict::buffer};
      return {Verdict::converted, argument.value.as_unsigned};
    case conversion::copy:
      if (argument.size != parameter.size) return {Verdict::wrong_size};
      return {argument.value.as_pointer != nullptr ? Verdict::in_place : Verdict::null_bytes};
    default:
      return {Verdict::wrong_kind};
  }
}

}  // namespace hitch
