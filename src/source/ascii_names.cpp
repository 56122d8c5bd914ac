#include "source/ascii_names.hpp"

#include <algorithm>
#include <charconv>

#include "source/includes.hpp"
#include "source/sha256.hpp"
#include "source/source_text.hpp"

namespace hitch::source {
namespace {

// Followed by the byte as two hexadecimal digits.
constexpr std::string_view escape_mark = "~%";

bool needs_escape(unsigned char byte) {
  return byte >= 0x80;
}

std::string escaped(std::string_view name) {
  std::string ascii;
  for (const char& byte : name) {
    const std::string_view alone(&byte, 1);
    ascii += needs_escape(byte) ? concat(escape_mark, to_hex(alone)) : std::string(alone);
  }
  return ascii;
}

SourceFile escaped_file(const SourceFile& file) {
  const std::string_view text = file.text;
  SourceFile ascii{escaped(file.name), {}};
  std::size_t done = 0;
  for (const Include& include : scan_includes(text).includes) {
    ascii.text += text.substr(done, include.begin - done);
    ascii.text += escaped(text.substr(include.begin, include.end - include.begin));
    done = include.end;
  }
  ascii.text += text.substr(done);
  return ascii;
}

}  // namespace

std::optional<Request> with_ascii_names(const Request& request) {
  if (is_ascii(request.source.name) &&
      std::ranges::all_of(request.headers, is_ascii, &SourceFile::name)) {
    return std::nullopt;
  }
  Request ascii = request;
  ascii.source = escaped_file(ascii.source);
  for (SourceFile& header : ascii.headers) header = escaped_file(header);
  for (std::string& name : ascii.options.pre_includes) name = escaped(name);
  return ascii;
}

std::string with_real_names(std::string_view log) {
  std::string real;
  for (std::size_t at = 0; (at = log.find(escape_mark)) != std::string_view::npos;) {
    const std::string_view digits = log.substr(at + escape_mark.size(), 2);
    unsigned char byte = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
    const bool is_escape = needs_escape(byte);
    real += log.substr(0, is_escape ? at : at + escape_mark.size());
    if (is_escape) real += static_cast<char>(byte);
    log.remove_prefix(at + escape_mark.size() + (is_escape ? digits.size() : 0));
  }
  return real.append(log);
}

}  // namespace hitch::source
