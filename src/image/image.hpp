// Device code from outside. The driver takes an image without its length, and crashes on one that
// is cut short, so nothing reaches it unchecked.
#pragma once

#include <cuhitch/linker.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "image/device_code.hpp"
#include "status/result.hpp"

namespace hitch {

inline constexpr std::uint64_t max_image_size = std::uint64_t{4} << 30U;

struct Image {
  // A CUHITCH_IMAGE_ kind other than AUTO.
  std::int32_t kind = CUHITCH_IMAGE_AUTO;
  // What messages and logs call it.
  std::string name;
  // A copy, which is aligned and has a terminator.
  std::string bytes;
  // Empty for a fatbinary that has `codes`.
  Contents contents;
  // What it holds, if cuhitch made it.
  std::vector<DeviceCode> codes{};
};

// Such as "a cubin".
const char* describe_image_kind(std::int32_t kind);

// Checks that the bytes are whole and of this kind, which may be CUHITCH_IMAGE_AUTO.
Result<Image> read_image(std::int32_t kind, std::string bytes, std::string name);

// The same for what a caller passes. The name may be null.
Result<Image> read_image(std::int32_t kind, const void* bytes, std::uint64_t size,
                         const char* name);
Result<Image> read_image_file(std::int32_t kind, const char* path);

}  // namespace hitch
