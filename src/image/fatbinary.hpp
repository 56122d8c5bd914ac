// NVIDIA's container for the code of several architectures.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "image/device_code.hpp"
#include "status/result.hpp"

namespace hitch {

bool is_fatbinary(std::string_view image);

// Fails unless all that its tables promise is there. Adds the contents of the parts that are not
// compressed. Gives its code if write_fatbinary() made it, and otherwise none.
Result<std::vector<DeviceCode>> read_fatbinary(std::string_view image, Contents& contents);

// Each cubin and each PTX text, with its note.
std::string write_fatbinary(std::span<const DeviceCode> codes);

}  // namespace hitch
