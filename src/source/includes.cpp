#include "source/includes.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "source/lexer.hpp"

namespace hitch::source {
namespace {

using namespace std::string_view_literals;

constexpr std::array clock_macros{"__DATE__"sv, "__TIME__"sv, "__TIMESTAMP__"sv};
constexpr std::array unfollowed_directives{"include_next"sv, "import"sv, "embed"sv};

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

// In a skipped block of NVRTC 11, and before C++11, R"( opens no raw string, so its lines count.
bool may_hide_a_directive(std::string_view literal) {
  for (std::size_t at = 0; (at = literal.find('\n', at)) != std::string_view::npos;) {
    at = literal.find_first_not_of(" \t\n", at);
    if (at != std::string_view::npos && literal[at] == '#') return true;
  }
  return false;
}

// Before C++17 these stand for '#' and for a backslash.
bool has_trigraph(std::string_view text) {
  return text.find("?\?=") != std::string_view::npos || text.find("?\?/") != std::string_view::npos;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : lexer_(text) {}

  IncludeScan run() && {
    for (Token token = lexer_.next(); token.kind != Token::Kind::end; token = lexer_.next()) {
      if (token.kind == Token::Kind::directive) {
        read_directive();
      } else if (token.kind == Token::Kind::word) {
        note_word(token.text);
      } else if (may_hide_a_directive(token.text)) {
        scan_.doubt = "it has a directive inside a raw string";
      }
    }
    return std::move(scan_);
  }

 private:
  void note_word(std::string_view word) {
    if (may_name_the_clock(word)) {
      scan_.doubt = "it uses the date or the time";
      scan_.uses_clock = true;
    }
    if (word == "__has_include_next") scan_.continues_search = true;
    if (word.starts_with("__has_include") || word == "__has_embed") {
      scan_.doubt = "it tests for a file in a way that cannot be followed";
    }
  }

  void read_header_name() {
    const auto spelled = lexer_.header_name();
    if (!spelled) {
      scan_.doubt = "it names a header through a macro";
      names_macro_ = true;
      return;
    }
    scan_.includes.push_back({.name = std::string(spelled->substr(1, spelled->size() - 2)),
                              .is_quoted = spelled->front() == '"',
                              .begin = lexer_.offset_of(&spelled->front()),
                              .end = lexer_.offset_of(&spelled->back()) + 1});
  }

  void read_directive() {
    Token token = lexer_.next();
    const std::string_view directive = token.text;
    names_macro_ = false;
    if (directive == "include") read_header_name();
    if (directive == "include_next") scan_.continues_search = true;
    if (std::ranges::count(unfollowed_directives, directive) != 0) {
      scan_.doubt = "it uses #include_next, #import or #embed";
    }
    const bool is_condition = directive == "if" || directive == "elif";
    // Naming a macro, as #ifdef, #define and `defined` do, does not expand it.
    bool only_names = !is_condition;
    while (token.kind != Token::Kind::directive_end) {
      token = lexer_.next();
      if (token.kind != Token::Kind::word) continue;
      if (std::exchange(names_macro_, false)) scan_.naming_macros.emplace_back(token.text);
      if (!only_names && is_condition && token.text == "__has_include") {
        token = lexer_.next();
        if (token.text == "(") read_header_name();
      } else if (!only_names || directive == "line") {
        note_word(token.text);
      }
      only_names = token.text == "defined";
    }
  }

  Lexer lexer_;
  IncludeScan scan_;
  // The next word stands where the name of a header would.
  bool names_macro_ = false;
};

}  // namespace

IncludeScan scan_includes(std::string_view text) {
  IncludeScan scan = Scanner(text).run();
  if (has_trigraph(text)) scan.doubt = "it has a trigraph";
  return scan;
}

}  // namespace hitch::source
