#include "compiler/kernel_types.hpp"

#include <algorithm>
#include <set>

#include "source/lexer.hpp"

namespace hitch::compiler {
namespace {

// Follows declarations at namespace scope, without expanding macros.
class KernelFinder {
 public:
  explicit KernelFinder(std::string_view text) : lexer_(text) {}

  std::vector<std::string> run() && {
    for (source::Token token = lexer_.next_code(); token.kind != source::Token::Kind::end;
         token = lexer_.next_code()) {
      if (token.text == "{") {
        open_scope();
      } else if (token.text == "}" || token.text == ";") {
        if (token.text == "}" && scopes_.size() > 1) scopes_.pop_back();
        words_.clear();
      } else if (token.text == "(") {
        read_parentheses();
      } else if (token.kind != source::Token::Kind::punctuation) {
        words_.push_back(token.text);
      }
    }
    return std::move(kernels_);
  }

 private:
  struct Scope {
    std::string prefix;
    bool is_c = false;
  };

  // Bounds the work on source that nests without end.
  static constexpr std::size_t max_depth = 64;
  static constexpr std::size_t max_words = 32;

  [[nodiscard]] bool has(std::string_view word) const {
    return words_.size() <= max_words && std::ranges::count(words_, word) != 0;
  }

  [[nodiscard]] bool is_c() const {
    return has("\"C\"") || (scopes_.back().is_c && !has("\"C++\""));
  }

  void skip_past(std::string_view opening, std::string_view closing) {
    for (std::size_t depth = 1; depth != 0;) {
      const source::Token token = lexer_.next_code();
      if (token.kind == source::Token::Kind::end) return;
      if (token.text == opening) ++depth;
      if (token.text == closing) --depth;
    }
  }

  void open_scope() {
    Scope scope{scopes_.back().prefix, is_c()};
    const bool is_linkage = !words_.empty() && words_.back().starts_with("\"C");
    const bool is_named_namespace = has("namespace") && words_.back() != "namespace";
    if (is_named_namespace) {
      for (auto word = std::ranges::find(words_, "namespace") + 1; word != words_.end(); ++word) {
        scope.prefix.append(*word) += "::";
      }
    }
    if ((is_linkage || is_named_namespace) && scopes_.size() < max_depth) {
      scopes_.push_back(std::move(scope));
    } else {
      skip_past("{", "}");
    }
    words_.clear();
  }

  void read_parentheses() {
    // What begins with two underscores is an attribute, such as __launch_bounds__. Naming an inline
    // or static kernel could make NVRTC emit one that it would have left out.
    if (has("__global__") && has("void") && is_c() && !has("inline") && !has("static") &&
        words_.back() != "void" && !words_.back().starts_with("__")) {
      kernels_.push_back(concat(scopes_.back().prefix, words_.back()));
      words_.clear();
    }
    skip_past("(", ")");
  }

  source::Lexer lexer_;
  std::vector<Scope> scopes_{1};
  // The words of the declaration so far.
  std::vector<std::string_view> words_;
  std::vector<std::string> kernels_;
};

std::set<std::string> words_of(std::span<const std::string> texts) {
  std::set<std::string> words;
  for (const std::string& text : texts) {
    source::Lexer lexer(text);
    for (source::Token token = lexer.next(); token.kind != source::Token::Kind::end;
         token = lexer.next()) {
      words.emplace(token.text);
    }
  }
  return words;
}

}  // namespace

std::vector<std::string> guess_c_kernels(std::string_view text) {
  if (text.find("__global__") == std::string_view::npos) return {};
  return KernelFinder(text).run();
}

std::vector<std::string> unmangled_kernels(std::string_view ptx) {
  constexpr std::string_view keyword = ".entry ";
  std::vector<std::string> symbols;
  for (std::size_t at = 0; (at = ptx.find(keyword)) != std::string_view::npos;) {
    ptx.remove_prefix(at + keyword.size());
    const std::string_view symbol = ptx.substr(0, ptx.find_first_of("( \n"));
    if (!symbol.empty() && !symbol.starts_with("_Z") && !symbol.starts_with("__nv_static")) {
      symbols.emplace_back(symbol);
    }
  }
  return symbols;
}

bool ends_cleanly(std::string_view text) {
  source::Lexer lexer(text);
  std::string_view last = ";";
  for (source::Token token = lexer.next_code(); token.kind != source::Token::Kind::end;
       token = lexer.next_code()) {
    last = token.text;
  }
  return (last == ";" || last == "}" || last == ")") && !text.ends_with('\\') &&
         !text.ends_with("\\\n");
}

TypeQuestion ask_for_types(std::span<const std::string> kernels,
                           std::span<const std::string> user_names) {
  // ::k finds a stand-in only where the global namespace has no k, as when a condition hides it.
  // A plain k would find both, so the names that the user's expressions hold get none.
  const std::set<std::string> taken = words_of(user_names);
  std::string stand_ins;
  std::string types;
  TypeQuestion question;
  for (const std::string& kernel : kernels) {
    if (kernel.find(':') == std::string::npos && !taken.contains(kernel)) {
      stand_ins += concat("__global__ void (", kernel, ")();\n");
    }
    const std::string type = concat("__cuhitch_", question.expressions.size());
    types += concat("typedef decltype(::", kernel, ") ", type, ";\n");
    question.expressions.push_back(concat("(::", kernel, ")"));
    question.expressions.push_back(concat("__cuhitch_type<", type, ">"));
  }
  question.text = concat("\n\n#line 1 \"__cuhitch\"\nnamespace __cuhitch_absent {\n", stand_ins,
                         "}\nusing namespace __cuhitch_absent;\n",
                         "template <class> __global__ void __cuhitch_type();\n", types);
  return question;
}

std::vector<KernelType> read_types(std::span<const std::string> lowered) {
  std::vector<KernelType> types;
  for (std::size_t at = 0; at + 1 < lowered.size(); at += 2) {
    if (!lowered[at].starts_with("_Z")) types.push_back({lowered[at], lowered[at + 1]});
  }
  return types;
}

bool mentions_type_question(std::string_view log) {
  return log.find("__cuhitch") != std::string_view::npos ||
         log.find("__nv_name_map") != std::string_view::npos;
}

}  // namespace hitch::compiler
