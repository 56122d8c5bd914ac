#include "kernel/elements.hpp"

#include <algorithm>

#include "api/elements.hpp"
#include "kernel/conversion.hpp"

namespace hitch {
namespace {

// Types of one family suit each other: they differ in sign, or one is a pair of the other.
std::int32_t family_of(std::int32_t type) {
  if (type >= CUHITCH_ELEMENT_UINT8 && type <= CUHITCH_ELEMENT_UINT64) {
    return type - CUHITCH_ELEMENT_UINT8 + CUHITCH_ELEMENT_INT8;
  }
  if (type == CUHITCH_ELEMENT_COMPLEX32) return CUHITCH_ELEMENT_FLOAT16;
  if (type == CUHITCH_ELEMENT_COMPLEX64) return CUHITCH_ELEMENT_FLOAT32;
  return type == CUHITCH_ELEMENT_COMPLEX128 ? CUHITCH_ELEMENT_FLOAT64 : type;
}

// Code that has no type for a small float, or for a bool, holds its bits in an integer.
bool holds_bits_of(std::int32_t family, std::int32_t other) {
  if (family == CUHITCH_ELEMENT_INT16) {
    return other == CUHITCH_ELEMENT_FLOAT16 || other == CUHITCH_ELEMENT_BFLOAT16;
  }
  return family == CUHITCH_ELEMENT_INT8 && find_element(other)->size == 1;
}

// A pointer to bytes, or to what only a wide load is made of, such as uint4. An int2 is more often
// a pair of indices.
bool means_any_memory(const Pointee& pointee) {
  const std::int32_t family = family_of(pointee.element_type);
  if (family == CUHITCH_ELEMENT_UNKNOWN) return true;
  if (family == CUHITCH_ELEMENT_INT8) return pointee.lanes == 1;
  if (pointee.lanes == 1 || pointee.lanes == 3) return false;
  return pointee.element_type == CUHITCH_ELEMENT_UINT32 || family == CUHITCH_ELEMENT_INT64 ||
         (family == CUHITCH_ELEMENT_INT32 && pointee.lanes == 4);
}

bool suits(const Pointee& pointee, std::int32_t element_type) {
  const std::int32_t wanted = family_of(pointee.element_type);
  const std::int32_t given = family_of(element_type);
  if (given == CUHITCH_ELEMENT_UNKNOWN || means_any_memory(pointee)) return true;
  // The bytes of a pixel may come as one integer.
  if (wanted == CUHITCH_ELEMENT_INT8 && pointee.lanes == 4 && given == CUHITCH_ELEMENT_INT32) {
    return true;
  }
  return wanted == given || holds_bits_of(wanted, given) || holds_bits_of(given, wanted);
}

const char* name_in_errors(const ElementRow& element) {
  return element.size != 0 ? element.name : "another type";
}

}  // namespace

std::uint64_t accepted_elements(const Pointee& pointee) {
  std::uint64_t accepted = ~std::uint64_t{0};
  for (std::int32_t type = 0; find_element(type) != nullptr; ++type) {
    if (!suits(pointee, type)) accepted &= ~(std::uint64_t{1} << static_cast<unsigned>(type));
  }
  return accepted;
}

cuhitch_parameter_info info_of(const Parameter& parameter) {
  return {.struct_size = 0,
          .kind = parameter.kind,
          .size = parameter.size,
          .offset = parameter.offset,
          .element_type = parameter.pointee.element_type,
          .access = parameter.pointee.access,
          .accepted_elements = accepted_elements(parameter.pointee),
          .layout = parameter.view.layout,
          .rank = static_cast<std::uint32_t>(parameter.view.axes.size()),
          .may_hold_address = may_hold_address(parameter) ? 1U : 0U};
}

std::uint32_t alignment_of(const Parameter& parameter) {
  // Allocations are aligned to this much.
  constexpr std::uint64_t most = 256;
  if (const std::uint64_t told = parameter.view.element_alignment; told != 0) {
    return static_cast<std::uint32_t>(std::min(told, most));
  }
  const Pointee& pointee = parameter.pointee;
  const std::uint32_t lanes = pointee.lanes == 3 ? 1 : pointee.lanes;
  return std::clamp(find_element(pointee.element_type)->size * lanes, 1U, 16U);
}

std::string describe(const Pointee& pointee) {
  return concat(pointee.lanes > 1 ? concat("vectors of ", pointee.lanes, " ") : "",
                find_element(pointee.element_type)->name);
}

Result<> check_array(const Pointee& pointee, std::int32_t element_type, bool is_read_only,
                     std::string_view subject) {
  const ElementRow* given = find_element(element_type);
  if (given == nullptr) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject, " has the element type ", element_type,
                ", which is no CUHITCH_ELEMENT_ constant");
  }
  if (!suits(pointee, element_type)) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject, " is an array of ", name_in_errors(*given),
                ", but the parameter points to ", describe(pointee),
                "; convert the array, or view it as that type if its bits are meant");
  }
  if (is_read_only && pointee.access == CUHITCH_ACCESS_WRITABLE) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject,
                " is a read-only array, but the parameter does not point to const; add const if "
                "the kernel only reads it, or pass an array that may be written");
  }
  return {};
}

Result<> check_copy(std::int32_t target_type, std::int32_t source_type) {
  const ElementRow* target = find_element(target_type);
  const ElementRow* source = find_element(source_type);
  if (target == nullptr || source == nullptr) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, target != nullptr ? source_type : target_type,
                " is no CUHITCH_ELEMENT_ constant");
  }
  if (suits({.element_type = target_type}, source_type) ||
      suits({.element_type = source_type}, target_type)) {
    return {};
  }
  return fail(CUHITCH_ERROR_WRONG_TYPE, "the source has ", name_in_errors(*source),
              " and the target has ", name_in_errors(*target),
              ", and a copy converts nothing; convert the data first, or view ",
              "either side as the other's type if the bits are meant");
}

}  // namespace hitch
