#include "source/includes.hpp"

#include <algorithm>
#include <array>

#include "source/lexer.hpp"

namespace hitch::source {
namespace {

using namespace std::string_view_literals;

constexpr std::array clock_macros{"__DATE__"sv, "__TIME__"sv, "__TIMESTAMP__"sv};

// A macro can paste the name together from pieces.
bool may_name_the_clock(std::string_view word) {
  constexpr std::size_t shortest_piece = 4;
  if (word.size() < shortest_piece || (!word.starts_with("__") && !word.ends_with("__"))) {
    return false;
  }
  return std::ranges::any_of(clock_macros, [&](std::string_view macro) {
    return macro.starts_with(word) || macro.ends_with(word);
  });
}

void read_header_name(Lexer& lexer, IncludeScan& scan) {
  const auto spelled = lexer.header_name();
  if (!spelled) return;
  scan.includes.push_back({.name = std::string(spelled->substr(1, spelled->size() - 2)),
                           .is_quoted = spelled->front() == '"',
                           .begin = lexer.offset_of(&spelled->front()),
                           .end = lexer.offset_of(&spelled->back()) + 1});
}

void read_directive(Lexer& lexer, IncludeScan& scan) {
  Token token = lexer.next();
  const bool is_condition = token.text.starts_with("if") || token.text.starts_with("elif");
  if (token.text == "include") read_header_name(lexer, scan);
  if (token.text == "include_next") scan.continues_search = true;
  while (token.kind != Token::Kind::directive_end) {
    token = lexer.next();
    if (token.text == "__has_include_next") scan.continues_search = true;
    if (token.kind != Token::Kind::word || !is_condition) continue;
    scan.tested.emplace_back(token.text);
    if (token.text != "__has_include") continue;
    token = lexer.next();
    if (token.text == "(") read_header_name(lexer, scan);
  }
}

}  // namespace

IncludeScan scan_includes(std::string_view text) {
  IncludeScan scan;
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
    if (token.kind == Token::Kind::directive) read_directive(lexer, scan);
  }
  return scan;
}

bool uses_clock(std::string_view text) {
  const auto is_there = [&](std::string_view piece) { return text.find(piece) != text.npos; };
  if (std::ranges::none_of(std::array{"__TI"sv, "__DA"sv, "TIME__"sv, "DATE__"sv}, is_there)) {
    return false;
  }
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
    if (token.kind == Token::Kind::word && may_name_the_clock(token.text)) return true;
  }
  return false;
}

}  // namespace hitch::source
