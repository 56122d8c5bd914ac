// The bytes of one entry in the kernel cache. docs/formats.md gives the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/device_code.hpp"
#include "source/watched.hpp"

namespace hitch::cache {

// A key is a SHA-256 digest.
std::string encode_entry(std::string_view key, const DeviceCode& code,
                         const std::vector<source::Watched>& watched = {});

// Nothing if the bytes are damaged, of another version, or stored under another key, or if a path
// that they watch has changed.
std::optional<DeviceCode> decode_entry(std::string_view key, std::string_view bytes);

}  // namespace hitch::cache
