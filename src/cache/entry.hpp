// The bytes of one entry in the kernel cache. docs/kernel-cache.md gives the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "image/device_code.hpp"

namespace hitch::cache {

// A key is a SHA-256 digest.
std::string encode_entry(std::string_view key, const DeviceCode& code);

// Nothing if the bytes are damaged, of another version, or stored under another key.
std::optional<DeviceCode> decode_entry(std::string_view key, std::string_view bytes);

}  // namespace hitch::cache
