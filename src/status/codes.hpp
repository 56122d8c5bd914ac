// How a status packs a domain and a code, and what each status is called.
#pragma once

#include <cuhitch/status.h>

#include <cstdint>

#include "api/libraries.hpp"

namespace hitch {

inline constexpr std::int32_t codes_per_domain = 1 << 24;

constexpr cuhitch_status make_status(std::int32_t domain, std::int32_t code) {
  if ((domain != CUHITCH_DOMAIN_SELF && !is_library_number(domain)) || code < 0 ||
      code >= codes_per_domain) {
    return CUHITCH_ERROR_INVALID_ARGUMENT;
  }
  return code == 0 ? CUHITCH_OK : (domain * codes_per_domain) + code;
}

constexpr std::int32_t domain_of(cuhitch_status status) {
  return status / codes_per_domain;
}

constexpr std::int32_t code_of(cuhitch_status status) {
  return status % codes_per_domain;
}

struct StatusText {
  const char* name;
  const char* message;
};

// Never null, for any number.
StatusText describe_status(cuhitch_status status) noexcept;

// The same for a failure code of one of NVIDIA's libraries; both null if no release has that code.
StatusText describe_nvidia_code(std::int32_t domain, std::int32_t code) noexcept;

}  // namespace hitch
