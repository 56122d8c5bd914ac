// The flat API's conventions for what callers pass and receive, in one place.
#pragma once

#include <cuhitch/cuhitch.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "status/result.hpp"

namespace hitch {

[[gnu::cold]] Failure null_argument(const char* name);

inline Result<> require(const void* pointer, const char* name) {
  if (pointer == nullptr) return null_argument(name);
  return {};
}

// Checks an output and zeroes it, so that a failure leaves nothing that looks like a result.
template <class T>
Result<> clear_output(T* output, const char* name) {
  if (output == nullptr) return null_argument(name);
  *output = T{};
  return {};
}

Result<> require_known_flags(std::uint32_t flags, std::uint32_t known);

// The sizes that a struct had before it grew to its present one. They come from src/api/abi.lock.
template <class Struct>
inline constexpr std::index_sequence<> earlier_sizes{};
#include "api/earlier_sizes.inc"

struct StructSizes {
  std::size_t first;
  std::size_t present;
};

template <class Struct>
inline constexpr StructSizes sizes_of =
    []<std::size_t... Earlier>(std::index_sequence<Earlier...>) {
      return StructSizes{std::min({sizeof(Struct), Earlier...}), sizeof(Struct)};
    }(earlier_sizes<Struct>);

// Structs only grow, and no byte beyond the caller's struct_size is touched. A caller built against
// an earlier release passes a shorter one: the members that it lacks read as zero. One built
// against a later release passes a longer one: an input is refused if it sets fields that this
// release does not know, and an output gets zeros there.
Result<> read_struct_bytes(const void* given, void* copy, StructSizes sizes, const char* name);
Result<> write_struct_bytes(void* given, const void* value, StructSizes sizes, const char* name);

// An earlier shape of a struct may be less aligned than the present one.
inline std::uint32_t struct_size_of(const void* given) {
  std::uint32_t size = 0;
  std::memcpy(&size, given, sizeof size);
  return size;
}

// Whether this or an earlier release gives the struct that size.
template <class Struct>
constexpr bool is_known_size(std::uint32_t size) {
  return [size]<std::size_t... Earlier>(std::index_sequence<Earlier...>) {
    return ((size == sizeof(Struct)) || ... || (size == Earlier));
  }(earlier_sizes<Struct>);
}

// For hot paths: a struct of a known size in its present shape, which is put in `room` if the
// caller's is shorter. Each copy has a constant length, and a struct that never grew needs none.
template <class Struct>
const Struct& widened(const Struct* given, Struct& room) {
  const auto widens = [&]<std::size_t Size>() {
    if (struct_size_of(given) != Size) return false;
    room = {};
    std::memcpy(&room, static_cast<const void*>(given), Size);
    return true;
  };
  return *[&]<std::size_t... Earlier>(std::index_sequence<Earlier...>) {
    return (widens.template operator()<Earlier>() || ...) ? &room : given;
  }(earlier_sizes<Struct>);
}

// The stride of a caller's array is the struct_size of its first item.
template <class Struct>
const Struct* item_of(const Struct* array, std::size_t index) {
  const char* start = reinterpret_cast<const char*>(array);
  return reinterpret_cast<const Struct*>(start + (index * struct_size_of(array)));
}

template <class Struct>
Result<Struct> read_struct(const Struct* given, const char* name) {
  Struct copy{};
  if (given != nullptr && is_known_size<Struct>(struct_size_of(given))) [[likely]] {
    return widened(given, copy);
  }
  HITCH_TRY(read_struct_bytes(given, &copy, sizes_of<Struct>, name));
  return copy;
}

// Leaves the caller's struct_size as it is.
template <class Struct>
Result<> write_struct(Struct* given, const Struct& value, const char* name) {
  return write_struct_bytes(given, &value, sizes_of<Struct>, name);
}

// The (out, capacity, size) convention, with and without a terminator.
Result<> write_text(std::string_view text, char* out, std::uint64_t capacity, std::uint64_t* size);
Result<> write_bytes(std::string_view bytes, void* out, std::uint64_t capacity,
                     std::uint64_t* size);

}  // namespace hitch
