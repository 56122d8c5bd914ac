#include "kernel/conversion.hpp"

#include <cuhitch_half_rounding.h>

#include <cstdio>

#include "image/signature.hpp"

namespace hitch {
namespace {

std::string float_text(double value) {
  std::array<char, 32> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "%.9g", value));
  return text.data();
}

std::string describe(const cuhitch_argument& argument) {
  switch (argument.kind) {
    case CUHITCH_ARGUMENT_SIGNED:
      return concat("the integer ", argument.value.as_signed);
    case CUHITCH_ARGUMENT_UNSIGNED:
      return concat("the integer ", argument.value.as_unsigned);
    case CUHITCH_ARGUMENT_BOOL:
      return "a bool";
    case CUHITCH_ARGUMENT_FLOAT:
      return concat("the float ", float_text(argument.value.as_float));
    case CUHITCH_ARGUMENT_POINTER:
      return "a pointer";
    case CUHITCH_ARGUMENT_BUFFER:
      return "a buffer";
    case CUHITCH_ARGUMENT_ARRAY:
      return "an array";
    default:
      return concat(argument.size, argument.size == 1 ? " byte" : " bytes");
  }
}

bool is_float(const Parameter& parameter) {
  return parameter.kind == CUHITCH_PARAMETER_FLOAT || parameter.kind == CUHITCH_PARAMETER_BFLOAT16;
}

std::string what_to_pass(const Parameter& parameter) {
  if (is_float(parameter)) return "a float";
  if (is_view(parameter)) return "an array or a buffer, which knows its size";
  switch (parameter.kind) {
    case CUHITCH_PARAMETER_POINTER:
      return "a buffer or an address";
    case CUHITCH_PARAMETER_BOOL:
      return "a bool";
    case CUHITCH_PARAMETER_STRUCT:
    case CUHITCH_PARAMETER_UNKNOWN:
      return concat("the value as ", parameter.size, parameter.size == 1 ? " byte" : " bytes");
    default:
      return "an integer";
  }
}

std::string why_out_of_range(const Parameter& parameter, const cuhitch_argument& argument) {
  if (parameter.kind == CUHITCH_PARAMETER_POINTER) {
    return "no address; pass a buffer or an address, or check the order of the arguments";
  }
  if (is_float(parameter) || argument.kind == CUHITCH_ARGUMENT_FLOAT) {
    return concat("too large for the parameter (", describe(parameter), ")");
  }
  const conversion::Range range = conversion::range_of(parameter);
  return concat("outside the range of the parameter (", describe(parameter), "), ", range.least,
                " to ", range.most);
}

}  // namespace

std::optional<std::uint16_t> round_to_16_bits(double value, unsigned fraction_bits) {
  const auto fraction = static_cast<int>(fraction_bits);
  const std::uint16_t bits = cuhitch_halves::narrow(value, fraction);
  if (std::isinf(cuhitch_halves::widen(bits, fraction)) && !std::isinf(value)) return std::nullopt;
  return bits;
}

Failure explain_refusal(Verdict verdict, const Parameter& parameter,
                        const cuhitch_argument& argument, std::string_view subject) {
  const std::string opening = concat(subject, " is ", describe(argument));
  switch (verdict) {
    case Verdict::unknown_kind:
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject, " has the kind ", argument.kind,
                  ", which is no CUHITCH_ARGUMENT_ constant");
    case Verdict::null_bytes:
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, opening, " at a null pointer");
    case Verdict::wrong_size:
      return fail(CUHITCH_ERROR_WRONG_TYPE, opening, ", but the parameter (", describe(parameter),
                  ") takes ", parameter.size, "; match its type, and a struct's padding too");
    case Verdict::out_of_range:
      return fail(CUHITCH_ERROR_OUT_OF_RANGE, opening, ", which is ",
                  why_out_of_range(parameter, argument));
    case Verdict::inexact:
      return fail(CUHITCH_ERROR_OUT_OF_RANGE, opening, ", which the parameter (",
                  describe(parameter), ") cannot hold exactly; pass a float to have it rounded");
    default:
      return fail(CUHITCH_ERROR_WRONG_TYPE, opening, ", which the parameter (", describe(parameter),
                  ") does not take; pass ", what_to_pass(parameter));
  }
}

}  // namespace hitch
