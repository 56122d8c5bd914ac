// One text as editors and tools save it.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace forms {

inline std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string bytes;
  for (const char& letter : text) bytes += letter == '\n' ? end : std::string_view(&letter, 1);
  return bytes;
}

// Takes Latin-1.
inline std::string as_utf16(std::string_view text, bool is_big_endian) {
  std::string bytes = is_big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : text) {
    bytes += is_big_endian ? '\0' : letter;
    bytes += is_big_endian ? letter : '\0';
  }
  return bytes;
}

// Each form's name and bytes.
inline std::vector<std::pair<std::string, std::string>> of(const std::string& text) {
  return {{"UTF-8 with a BOM", "\xef\xbb\xbf" + text},
          {"UTF-16LE with CRLF", as_utf16(with_line_ends(text, "\r\n"), false)},
          {"UTF-16BE", as_utf16(text, true)},
          {"CRLF", with_line_ends(text, "\r\n")},
          {"CR", with_line_ends(text, "\r")},
          {"CRLF twice, and Ctrl-Z", with_line_ends(text, "\r\r\n") + "\x1a"}};
}

}  // namespace forms
