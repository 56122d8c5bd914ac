// The line that CUHITCH_LOG=calls prints for each call.
#pragma once

#include <cstdint>
#include <type_traits>

#include "api/slot_ids.hpp"

namespace hitch::dispatch {

struct Format {
  enum class Kind : std::uint8_t {
    enumerator,
    signed_number,
    unsigned_number,
    real,
    address,
    text,
    record
  };

  Kind kind;
  std::uint16_t size;
};

template <class T>
consteval Format format_of() {
  static_assert(sizeof(T) <= UINT16_MAX);
  using enum Format::Kind;
  if (std::is_same_v<T, const char*>) return {text, sizeof(T)};
  if (std::is_pointer_v<T>) return {address, sizeof(T)};
  if (std::is_enum_v<T>) return {enumerator, sizeof(T)};
  if (std::is_floating_point_v<T>) return {real, sizeof(T)};
  if (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? signed_number : unsigned_number, sizeof(T)};
  return {record, sizeof(T)};
}

bool is_tracing() noexcept;

// Prints the call if the log is on. Both arrays hold the result, and then each argument.
void trace(Slot slot, const Format* formats, const void* const* values) noexcept;

template <class Return, class... Arguments>
[[gnu::always_inline]] inline Return traced(Slot slot, Return result, Arguments... arguments) {
  static constexpr Format formats[] = {format_of<Return>(), format_of<Arguments>()...};
  const void* const values[] = {&result, &arguments...};
  trace(slot, formats, values);
  return result;
}

}  // namespace hitch::dispatch
