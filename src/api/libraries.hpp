// The table of libraries, and the ways into it.
#pragma once

#include <cuhitch/library.h>
#include <cuhitch/status.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "api/library_tables.hpp"
#include "api/rows.hpp"

namespace hitch {

constexpr std::int32_t library_number(Component component) {
  return static_cast<std::int32_t>(component);
}

constexpr bool is_library_number(std::int32_t number) {
  return number >= library_number(library_rows.front().component) &&
         number <= library_number(library_rows.back().component);
}

constexpr std::size_t row_index(Component component) {
  return static_cast<std::size_t>(library_number(component) -
                                  library_number(library_rows.front().component));
}

constexpr const LibraryRow& row_of(Component component) {
  return library_rows[row_index(component)];
}

// What pip installs of it for that CUDA major; empty if its advice says all.
inline std::string package_of(const LibraryRow& row, int cuda_major) {
  std::string package = cuda_major < 13 ? row.package_before_13 : row.package;
  if (const std::size_t at = package.find("cuN"); at != std::string::npos)
    package.replace(at + 2, 1, std::to_string(cuda_major));
  return package;
}

static_assert(library_number(Component::driver) == CUHITCH_LIBRARY_DRIVER &&
              library_number(Component::driver) == CUHITCH_DOMAIN_DRIVER);
static_assert(library_number(Component::runtime) == CUHITCH_LIBRARY_RUNTIME &&
              library_number(Component::runtime) == CUHITCH_DOMAIN_RUNTIME);
static_assert(library_number(Component::nvrtc) == CUHITCH_LIBRARY_NVRTC &&
              library_number(Component::nvrtc) == CUHITCH_DOMAIN_NVRTC);

}  // namespace hitch
