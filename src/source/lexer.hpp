// Enough of C++'s lexical rules to tell code from comments and literals, and to see directives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hitch::source {

struct Token {
  enum class Kind : std::uint8_t { end, word, literal, punctuation, directive, directive_end };

  Kind kind = Kind::end;
  // Lasts as long as the lexer.
  std::string_view text;
};

class Lexer {
 public:
  // Takes decoded source, which must outlast it.
  explicit Lexer(std::string_view source);
  Lexer(const Lexer&) = delete;
  Lexer& operator=(const Lexer&) = delete;

  // Every `directive`, which is the '#', is followed in time by a `directive_end`.
  Token next();
  // The next token outside directives.
  Token next_code();

  // Takes <name> or "name", with its delimiters, if that comes next on this line.
  std::optional<std::string_view> header_name();

  // Where a character of a token stands in the source.
  [[nodiscard]] std::size_t offset_of(const char* character) const;

 private:
  void skip_blanks();
  Token take(Token::Kind kind, std::size_t length);
  Token take_token();

  // The source without its backslash-newline pairs, and where in it each one stood.
  std::string joined_;
  std::vector<std::size_t> joints_;
  std::string_view text_;
  std::string_view rest_;
  bool at_line_start_ = true;
  bool in_directive_ = false;
};

}  // namespace hitch::source
