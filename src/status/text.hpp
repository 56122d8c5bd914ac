// Building the text of messages.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace hitch {

// A string or an integer on its way into a message. One type for both keeps each concat() call
// small.
class TextPart {
 public:
  // NOLINTBEGIN(*-explicit-constructor,*-explicit-conversions)
  TextPart(std::string_view text) : text_(text) {}
  TextPart(const std::string& text) : text_(text) {}
  TextPart(const char* text) : text_(text != nullptr ? text : "(null)") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, char>)
  TextPart(Integer number)
      : number_(static_cast<std::uint64_t>(number)),
        form_(std::signed_integral<Integer> ? Form::signed_number : Form::unsigned_number) {}
  // NOLINTEND(*-explicit-constructor,*-explicit-conversions)

  // The number as "0x1f".
  static TextPart hex(std::uint64_t number) {
    TextPart part(number);
    part.form_ = Form::hex_number;
    return part;
  }

  void append_to(std::string& text) const;

 private:
  enum class Form : std::uint8_t { text, signed_number, unsigned_number, hex_number };

  std::string_view text_;
  std::uint64_t number_ = 0;
  Form form_ = Form::text;
};

std::string concat_parts(std::initializer_list<TextPart> parts);

template <class... Parts>
std::string concat(const Parts&... parts) {
  return concat_parts({TextPart(parts)...});
}

// The text with U+FFFD for every byte that is not valid UTF-8, and for every NUL.
std::string valid_utf8(std::string_view bytes);

// The same, with a space for every control character: a path must not steer the terminal.
std::string printable(std::string_view bytes);

}  // namespace hitch
