// The calling thread's last failure.
#pragma once

#include <cuhitch/status.h>

#include <string_view>

namespace hitch {

// Stores "call: message", and the log on the lines after it. If memory has run out, the status's
// own message stands in.
void record_error(const char* call, cuhitch_status status, std::string_view message,
                  std::string_view log = {}) noexcept;

const char* last_error() noexcept;
const char* last_error_log() noexcept;
const char* last_error_summary() noexcept;

}  // namespace hitch
