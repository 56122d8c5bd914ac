#include "kernel/elements.hpp"

#include <array>

namespace hitch {
namespace {

struct Family {
  const char* name;
  // Types of one family suit each other: they differ in sign, or one is a pair of the other.
  std::int32_t family;
};

// By CUHITCH_ELEMENT_ number.
constexpr std::array<Family, 20> element_rows{{
    {"unknown", CUHITCH_ELEMENT_UNKNOWN},
    {"bool", CUHITCH_ELEMENT_BOOL},
    {"int8", CUHITCH_ELEMENT_INT8},
    {"int16", CUHITCH_ELEMENT_INT16},
    {"int32", CUHITCH_ELEMENT_INT32},
    {"int64", CUHITCH_ELEMENT_INT64},
    {"uint8", CUHITCH_ELEMENT_INT8},
    {"uint16", CUHITCH_ELEMENT_INT16},
    {"uint32", CUHITCH_ELEMENT_INT32},
    {"uint64", CUHITCH_ELEMENT_INT64},
    {"float16", CUHITCH_ELEMENT_FLOAT16},
    {"bfloat16", CUHITCH_ELEMENT_BFLOAT16},
    {"float32", CUHITCH_ELEMENT_FLOAT32},
    {"float64", CUHITCH_ELEMENT_FLOAT64},
    {"complex32", CUHITCH_ELEMENT_FLOAT16},
    {"complex64", CUHITCH_ELEMENT_FLOAT32},
    {"complex128", CUHITCH_ELEMENT_FLOAT64},
    {"float8_e4m3", CUHITCH_ELEMENT_FLOAT8_E4M3},
    {"float8_e5m2", CUHITCH_ELEMENT_FLOAT8_E5M2},
    {"other", CUHITCH_ELEMENT_OTHER},
}};

const Family& element_row(std::int32_t element_type) {
  return element_rows[static_cast<std::size_t>(element_type)];
}

// Code that has no type for a half holds its bits in a 16-bit integer.
bool holds_bits_of(std::int32_t family, std::int32_t half) {
  return family == CUHITCH_ELEMENT_INT16 &&
         (half == CUHITCH_ELEMENT_FLOAT16 || half == CUHITCH_ELEMENT_BFLOAT16);
}

bool suits(const Pointee& pointee, std::int32_t element_type) {
  const std::int32_t wanted = element_row(pointee.element_type).family;
  const std::int32_t given = element_row(element_type).family;
  if (wanted == CUHITCH_ELEMENT_UNKNOWN || given == CUHITCH_ELEMENT_UNKNOWN) return true;
  // Bytes stand for any memory, on either side. A uchar4 is a pixel, and does not.
  if (given == CUHITCH_ELEMENT_INT8) return true;
  if (wanted == CUHITCH_ELEMENT_INT8 && pointee.lanes == 1) return true;
  // The bytes of a vector may come as one integer.
  if (wanted == CUHITCH_ELEMENT_INT8) {
    return given == CUHITCH_ELEMENT_BOOL || (pointee.lanes == 4 && given == CUHITCH_ELEMENT_INT32);
  }
  return wanted == given || holds_bits_of(wanted, given) || holds_bits_of(given, wanted);
}

}  // namespace

std::uint64_t accepted_elements(const Pointee& pointee) {
  std::uint64_t accepted = ~std::uint64_t{0};
  for (std::size_t type = 0; type < element_rows.size(); ++type) {
    if (!suits(pointee, static_cast<std::int32_t>(type))) accepted &= ~(std::uint64_t{1} << type);
  }
  return accepted;
}

Result<> check_array(const Pointee& pointee, std::int32_t element_type, bool is_read_only,
                     std::string_view subject) {
  if (static_cast<std::uint32_t>(element_type) >= element_rows.size()) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "element_type is ", element_type,
                ", which is no CUHITCH_ELEMENT_ constant");
  }
  if (!suits(pointee, element_type)) {
    const std::string vector = pointee.lanes > 1 ? concat("vectors of ", pointee.lanes, " ") : "";
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject, " is an array of ",
                element_row(element_type).name, ", but the parameter points to ", vector,
                element_row(pointee.element_type).name,
                "; convert the array, or change the parameter's type");
  }
  if (is_read_only && pointee.access == CUHITCH_ACCESS_WRITABLE) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject,
                " is a read-only array, but the parameter does not point to const; add const if "
                "the kernel only reads it, or pass an array that may be written");
  }
  return {};
}

}  // namespace hitch
