// The note that ends each cubin and each PTX text that cuhitch gives out. It holds what the code
// alone does not tell: template names and parameter types. docs/formats.md has the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/device_code.hpp"
#include "status/result.hpp"

namespace hitch {

std::string noted_cubin(const DeviceCode& code);
std::string noted_ptx(const DeviceCode& code);

// The code of a cubin or of PTX, without its note; nothing if it has none. People edit PTX, so the
// caller says whether the checksum counts.
Result<std::optional<DeviceCode>> read_note(std::string_view image, bool must_be_intact);

// Its own outlines, and those of its PTX.
std::vector<Outline> outlines_of(const DeviceCode& code);

// Adds the names, the types, the views and the outlines.
void add_noted(const DeviceCode& code, Contents& contents);

}  // namespace hitch
