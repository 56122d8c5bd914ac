// Results and failures on their way from the library to the user.
#pragma once

#include <cuhitch/cuhitch.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace command {

// Throws the library's last error unless the status is CUHITCH_OK.
void check(cuhitch_status status);

// The same, but an invalid argument is the user's, and so a UsageError.
void check_usage(cuhitch_status status);

// Fetches text by the library's convention. `get` takes (out, capacity, size).
template <class Get>
std::string fetch_text(const Get& get) {
  std::uint64_t size = 0;
  check(get(nullptr, 0, &size));
  std::string text(size + 1, '\0');
  check(get(text.data(), text.size(), &size));
  text.resize(size);
  return text;
}

// Throws if standard output cannot take the text, as on a full disk.
void print(std::string_view text);
void print_error(std::string_view text);

}  // namespace command
