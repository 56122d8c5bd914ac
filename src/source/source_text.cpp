#include "source/source_text.hpp"

#include <algorithm>

namespace hitch::source {
namespace {

using namespace std::string_view_literals;

constexpr auto utf8_mark = "\xef\xbb\xbf"sv;
constexpr auto utf16_little_mark = "\xff\xfe"sv;
constexpr auto utf16_big_mark = "\xfe\xff"sv;
constexpr char dos_end_of_file = '\x1a';

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with(utf16_little_mark) || bytes.starts_with(utf16_big_mark);
}

void append_utf8(std::string& text, std::uint32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const int following = 1 + static_cast<int>(point >= 0x800) + static_cast<int>(point >= 0x10000);
  text += static_cast<char>((0xff80 >> following) | (point >> (6 * following)));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | ((point >> shift) & 0x3f));
  }
}

Result<std::string> from_utf16(std::string_view bytes, std::string_view name) {
  const std::size_t high = bytes.starts_with(utf16_big_mark) ? 0 : 1;
  const auto unit_at = [&](std::size_t at) -> std::uint32_t {
    if (at + 2 > bytes.size()) return 0;
    return (static_cast<unsigned char>(bytes[at + high]) << 8) |
           static_cast<unsigned char>(bytes[at + 1 - high]);
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    std::uint32_t point = unit_at(at);
    if ((point & 0xfc00) == 0xd800 && (unit_at(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10) + (unit_at(at) & 0x3ff);
    } else if ((point & 0xf800) == 0xd800 || at + 1 == bytes.size()) {
      return fail(CUHITCH_ERROR_INVALID_SOURCE, name, " is UTF-16 with half a character at byte ",
                  at, "; save it again, best as UTF-8");
    }
    append_utf8(text, point);
  }
  return text;
}

std::string with_plain_lines(std::string_view text) {
  while (text.starts_with(utf8_mark)) text.remove_prefix(utf8_mark.size());
  if (text.ends_with(dos_end_of_file)) text.remove_suffix(1);
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t end = 0; (end = text.find('\r')) != std::string_view::npos;) {
    plain.append(text.substr(0, end)) += '\n';
    // CR CR LF is what a second conversion to CRLF leaves, and editors show it as one line end.
    const std::string_view rest = text.substr(end + 1);
    text = rest.substr(rest.starts_with("\r\n") ? 2 : static_cast<int>(rest.starts_with('\n')));
  }
  return plain.append(text);
}

Result<std::string> without_nul(std::string text, std::string_view name) {
  const std::size_t at = text.find('\0');
  if (at == std::string::npos) return text;
  const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, at), '\n');
  const char* cure = "remove it";
  if (at + 1 == text.size()) cure = "it is the last byte, and a size must not count a terminator";
  if (at < 2 && text.size() > 3 && text[at + 2] == '\0') {
    cure = "it looks like UTF-16 without a byte order mark, so save it as UTF-8";
  }
  return fail(CUHITCH_ERROR_INVALID_SOURCE, name, " has a NUL byte on line ", line, "; ", cure);
}

}  // namespace

Result<std::string> decode_source(std::string_view bytes, std::string_view name) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    return fail(CUHITCH_ERROR_INVALID_SOURCE, name, " is UTF-32; save it as UTF-8");
  }
  if (!is_utf16(bytes)) return without_nul(with_plain_lines(bytes), name);
  HITCH_LET(text, from_utf16(bytes, name));
  return without_nul(with_plain_lines(text), name);
}

bool needs_decoding(std::string_view bytes) {
  if (bytes.starts_with(utf8_mark) || is_utf16(bytes) || bytes.ends_with(dos_end_of_file) ||
      bytes.find('\0') != std::string_view::npos) {
    return true;
  }
  for (std::size_t at = 0; (at = bytes.find('\r', at)) != std::string_view::npos;) {
    if (!bytes.substr(++at).starts_with('\n')) return true;
  }
  return false;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; });
}

}  // namespace hitch::source
