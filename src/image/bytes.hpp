// Reading binary images, whose offsets and sizes cannot be trusted.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "status/result.hpp"

namespace hitch {

inline bool holds(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

// Little-endian, like every supported host. Gives 0 past the end.
template <class Integer>
Integer number_at(std::string_view bytes, std::uint64_t offset) {
  Integer number = 0;
  if (holds(bytes, offset, sizeof number)) std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// The part of an image that `what` names.
inline Result<std::string_view> part_of(std::string_view image, std::uint64_t offset,
                                        std::uint64_t size, const char* what) {
  if (holds(image, offset, size)) return image.substr(offset, size);
  return fail(CUHITCH_ERROR_INVALID_IMAGE, "it ends after ", image.size(), " bytes, but ", what,
              " takes ", size, " bytes from offset ", offset);
}

}  // namespace hitch
