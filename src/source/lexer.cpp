#include "source/lexer.hpp"

#include <algorithm>

namespace hitch::source {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view joint = "\\\n";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         is_digit(letter) || letter == '$' || static_cast<unsigned char>(letter) >= 0x80;
}

// A number takes in its digit separators, which would otherwise open a character literal.
std::size_t word_length(std::string_view text) {
  const bool is_number = is_digit(text[0]);
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool is_separator =
        is_number && text[end] == '\'' && end + 1 < text.size() && is_word_letter(text[end + 1]);
    if (!is_word_letter(text[end]) && !is_separator) break;
  }
  return end;
}

// An open quote, as in the prose of a skipped block, ends with its line.
std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '\n') return at;
    if (text[at] == text[0]) return at + 1;
    if (text[at] == '\\' && !text.substr(at).starts_with(joint)) ++at;
  }
  return text.size();
}

// From the quote of R"x(...)x"; 0 if no raw string opens there.
std::size_t raw_string_length(std::string_view prefix, std::string_view text) {
  constexpr std::size_t longest_opening = 18;
  if (!text.starts_with('"') ||
      (prefix != "R" && prefix != "LR" && prefix != "uR" && prefix != "UR" && prefix != "u8R")) {
    return 0;
  }
  const std::size_t open = text.substr(0, longest_opening).find_first_of("( )\\\t\n");
  if (open == npos || text[open] != '(') return 0;
  std::string closing(1, ')');
  closing.append(text.substr(1, open - 1)) += '"';
  const std::size_t end = text.find(closing, open);
  return end == npos ? text.size() : end + closing.size();
}

}  // namespace

Lexer::Lexer(std::string_view source) {
  for (std::size_t at = 0; (at = source.find(joint)) != npos;) {
    joined_.append(source.substr(0, at));
    joints_.push_back(joined_.size());
    source.remove_prefix(at + joint.size());
  }
  text_ = joints_.empty() ? source : std::string_view(joined_.append(source));
  rest_ = text_;
}

void Lexer::skip_blanks() {
  while (!rest_.empty()) {
    const char first = rest_[0];
    std::size_t length = 1;
    if (first == '\n' && !in_directive_) {
      at_line_start_ = true;
    } else if (first == '/' && rest_.starts_with("//")) {
      length = rest_.find('\n');
    } else if (first == '/' && rest_.starts_with("/*")) {
      length = std::min(rest_.find("*/", 2), rest_.size()) + 2;
    } else if (first != ' ' && first != '\t' && first != '\f' && first != '\v') {
      return;
    }
    rest_.remove_prefix(std::min(length, rest_.size()));
  }
}

Token Lexer::take(Token::Kind kind, std::size_t length) {
  const Token token{kind, rest_.substr(0, length)};
  rest_.remove_prefix(token.text.size());
  at_line_start_ = false;
  return token;
}

Token Lexer::take_token() {
  const char first = rest_[0];
  if (first == '"' || first == '\'') return take(Token::Kind::literal, quoted_length(rest_));
  if (!is_word_letter(first)) return take(Token::Kind::punctuation, 1);
  const std::size_t length = word_length(rest_);
  const std::size_t raw = raw_string_length(rest_.substr(0, length), rest_.substr(length));
  return take(raw != 0 || is_digit(first) ? Token::Kind::literal : Token::Kind::word, length + raw);
}

Token Lexer::next() {
  skip_blanks();
  if (in_directive_ && (rest_.empty() || rest_[0] == '\n')) {
    in_directive_ = false;
    return take(Token::Kind::directive_end, 0);
  }
  if (rest_.empty()) return {};
  if (at_line_start_ && (rest_[0] == '#' || rest_.starts_with("%:"))) {
    in_directive_ = true;
    return take(Token::Kind::directive, rest_[0] == '#' ? 1 : 2);
  }
  return take_token();
}

Token Lexer::next_code() {
  Token token = next();
  while (in_directive_ || token.kind == Token::Kind::directive_end) token = next();
  return token;
}

std::optional<std::string_view> Lexer::header_name() {
  constexpr std::size_t longest_path = 4096;
  skip_blanks();
  if (!rest_.starts_with('<') && !rest_.starts_with('"')) return std::nullopt;
  const std::size_t end =
      rest_.substr(0, longest_path + 1).find_first_of(rest_[0] == '<' ? ">\n" : "\"\n", 1);
  if (end == npos || rest_[end] == '\n') return std::nullopt;
  return take(Token::Kind::literal, end + 1).text;
}

std::size_t Lexer::offset_of(const char* character) const {
  const auto at = static_cast<std::size_t>(character - text_.data());
  return at + (joint.size() * (std::ranges::upper_bound(joints_, at) - joints_.begin()));
}

}  // namespace hitch::source
