// The types of an array's elements. The rows come from tables.ini.
#pragma once

#include <cuhitch/kernel.h>

#include <cstdint>
#include <iterator>

namespace hitch {

struct ElementRow {
  const char* name;
  // In bytes; 0 for the two that stand for no one type.
  std::uint32_t size;
  std::uint8_t dlpack_code;
};

// By CUHITCH_ELEMENT_ number.
inline constexpr ElementRow element_rows[] = {
#include "api/element_rows.inc"
};

constexpr const ElementRow* find_element(std::int32_t element_type) {
  const auto index = static_cast<std::size_t>(element_type);
  return index < std::size(element_rows) ? &element_rows[index] : nullptr;
}

}  // namespace hitch
