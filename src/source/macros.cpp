#include "source/macros.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "source/lexer.hpp"

namespace hitch::source {
namespace {

using Words = Macros::Words;
using Macro = Macros::Macro;

constexpr std::size_t max_words = std::size_t{1} << 20;
constexpr std::size_t max_depth = 32;
// As many as every compiler must take. A macro with more is left as it stands.
constexpr std::size_t max_parameters = 256;

// Reads from after the word "define" to the end of the line.
std::pair<std::string, Macro> read_definition(Lexer& lexer) {
  const Token name = lexer.next();
  Macro macro;
  Token token = name.kind == Token::Kind::word ? lexer.next() : name;
  macro.takes_arguments =
      token.text == "(" && token.text.data() == name.text.data() + name.text.size();
  bool is_in_list = macro.takes_arguments;
  bool is_variadic = false;
  for (; token.kind != Token::Kind::directive_end; token = lexer.next()) {
    if (!is_in_list) {
      macro.body.emplace_back(token.text);
    } else if (token.kind == Token::Kind::word) {
      macro.parameters.emplace_back(token.text);
    } else if (token.text == "." && !std::exchange(is_variadic, true)) {
      macro.parameters.emplace_back("__VA_ARGS__");
    }
    is_in_list = is_in_list && token.text != ")";
  }
  return {std::string(name.text), std::move(macro)};
}

// Takes "(a, b)" from the front. The last argument takes all that are left over.
std::vector<Words> take_arguments(std::span<const std::string>& rest, std::size_t count) {
  std::vector<Words> arguments(1);
  rest = rest.subspan(1);
  for (std::size_t depth = 1; !rest.empty();) {
    const std::string& word = rest.front();
    rest = rest.subspan(1);
    if (word == "(") ++depth;
    if (word == ")" && --depth == 0) break;
    if (word == "," && depth == 1 && arguments.size() < count) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(word);
    }
  }
  if (arguments.size() < count) arguments.resize(count);
  return arguments;
}

// Even no words at all take time.
std::size_t cost_of(const Words& words) {
  std::size_t cost = 0;
  for (const std::string& word : words) cost += 1 + (word.size() / 64);
  return std::max<std::size_t>(cost, 1);
}

class Expansion {
 public:
  explicit Expansion(const std::map<std::string, Macro>& macros) : macros_(macros) {}

  // NOLINTNEXTLINE(misc-no-recursion): to max_depth.
  void expand(std::span<const std::string> rest, Words& out, std::size_t depth) {
    while (!rest.empty() && spend(1)) {
      const std::string& word = rest.front();
      rest = rest.subspan(1);
      const auto found = macros_.find(word);
      if (found == macros_.end() || depth == max_depth || std::ranges::count(active_, word) != 0 ||
          (found->second.takes_arguments && (rest.empty() || rest.front() != "("))) {
        out.push_back(word);
        continue;
      }
      const Macro& macro = found->second;
      std::vector<Words> arguments;
      if (macro.takes_arguments) arguments = take_arguments(rest, macro.parameters.size());
      // The body may drop them, but they were copied.
      for (const Words& argument : arguments) spend(cost_of(argument));
      const Words body = substituted(macro, arguments, depth + 1);
      active_.push_back(word);
      expand(body, out, depth + 1);
      active_.pop_back();
    }
  }

 private:
  bool spend(std::size_t words) {
    room_ -= std::min(words, room_);
    return room_ != 0;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Words substituted(const Macro& macro, const std::vector<Words>& arguments, std::size_t depth) {
    const Words& body = macro.body;
    const auto pastes_at = [&](std::size_t at) {
      return at + 1 < body.size() && body[at] == "#" && body[at + 1] == "#";
    };
    Words out;
    bool pastes = false;
    for (std::size_t at = 0; at < body.size(); ++at) {
      const auto parameter = std::ranges::find(macro.parameters, body[at]);
      Words words;
      if (parameter == macro.parameters.end()) {
        words = {body[at]};
      } else if (pastes || pastes_at(at + 1)) {
        words = arguments[parameter - macro.parameters.begin()];
      } else {
        expand(arguments[parameter - macro.parameters.begin()], words, depth);
      }
      if (!spend(cost_of(words))) return {};
      for (const std::string& word : words) {
        if (!std::exchange(pastes, false) || out.empty()) out.emplace_back();
        out.back() += word;
      }
      pastes = pastes_at(at + 1);
      if (pastes) at += 2;
    }
    return out;
  }

  const std::map<std::string, Macro>& macros_;
  Words active_;
  std::size_t room_ = max_words;
};

}  // namespace

void Macros::learn(std::string_view text) {
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
    if (token.kind != Token::Kind::directive || lexer.next().text != "define") continue;
    auto [name, macro] = read_definition(lexer);
    if (macro.parameters.size() > max_parameters) continue;
    Macro& known = macros_[name];
    if (macro.body.size() >= known.body.size()) known = std::move(macro);
  }
}

std::string Macros::expand(std::string_view text) const {
  Lexer lexer(text);
  Words words;
  for (Token token = lexer.next_code(); token.kind != Token::Kind::end && words.size() < max_words;
       token = lexer.next_code()) {
    words.emplace_back(token.text);
  }
  Words expanded;
  Expansion(macros_).expand(words, expanded, 0);
  std::string joined;
  // The lexer gives marks such as :: one character at a time.
  for (const std::string& word : expanded) {
    joined.append(word) += word == ":" || word == "&" || word == "." ? "" : " ";
  }
  return joined;
}

}  // namespace hitch::source
