#include "compiler/kernel_types.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "source/lexer.hpp"

namespace hitch::compiler {
namespace {

// Follows declarations at namespace scope.
class KernelFinder {
 public:
  explicit KernelFinder(std::string_view text) : lexer_(text) {}

  std::vector<KernelName> run() && {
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
  static constexpr std::size_t max_prefix_size = 1024;

  [[nodiscard]] bool has(std::string_view word) const {
    return words_.size() <= max_words && std::ranges::count(words_, word) != 0;
  }

  [[nodiscard]] bool is_c() const {
    return has("\"C\"") || (scopes_.back().is_c && !has("\"C++\""));
  }

  // Gives the text that it skipped, with the closing mark.
  std::string_view skip_past(std::string_view opening, std::string_view closing) {
    const char* start = nullptr;
    for (std::size_t depth = 1;;) {
      const source::Token token = lexer_.next_code();
      if (token.kind == source::Token::Kind::end) return {};
      if (start == nullptr) start = token.text.data();
      if (token.text == opening) ++depth;
      if (token.text == closing && --depth == 0) return {start, token.text.data() + 1};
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
    if ((is_linkage || is_named_namespace) && scopes_.size() < max_depth &&
        scope.prefix.size() <= max_prefix_size) {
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
      kernels_.push_back(
          {concat(scopes_.back().prefix, words_.back()), concat("(", skip_past("(", ")"))});
      words_.clear();
    } else {
      skip_past("(", ")");
    }
  }

  source::Lexer lexer_;
  std::vector<Scope> scopes_{1};
  // The words of the declaration so far.
  std::vector<std::string_view> words_;
  std::vector<KernelName> kernels_;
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

constexpr std::string_view question_name = "__cuhitch";
// The question has this many lines before the one of its first kernel.
constexpr std::size_t opening_lines = 1;

std::string type_name(std::size_t kernel) {
  return concat("__cuhitch_", kernel, "_");
}

// Of a set of overloads, deduction takes the one that returns nothing, if there is only one.
std::string line_about(const KernelName& kernel, const std::string& type) {
  if (!kernel.is_spelled) {
    return concat("typedef decltype(__cuhitch_pick(::", kernel.name, "))::type ", type, ";\n");
  }
  const std::size_t scope_end = kernel.name.rfind("::");
  const std::string scope =
      scope_end == std::string::npos
          ? ""
          : concat("using namespace ::", kernel.name.substr(0, scope_end), ";");
  return concat("namespace ", type, "n {", scope, " __device__ void f", kernel.parameters,
                "; } typedef decltype(", type, "n::f) ", type, ";\n");
}

// NVRTC's error lines start with the file's name.
bool has_error_elsewhere(std::string_view log) {
  for (std::size_t at = 0; (at = log.find("): error", at)) != log.npos; at = log.find('\n', at)) {
    const std::size_t start = log.rfind('\n', at) + 1;
    if (!mentions_type_question(log.substr(start, at - start))) return true;
  }
  return false;
}

}  // namespace

std::vector<KernelName> guess_c_kernels(std::string_view text) {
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

Extras ask_for_types(std::span<const KernelName> kernels, const Request& request) {
  // ::k finds a stand-in only where the global namespace has no k, as when a condition hides it.
  // A plain k would find both, so the names that the user's expressions hold get none.
  const std::set<std::string> taken = words_of(request.names);
  std::string stand_ins;
  std::string lines;
  Extras question;
  for (const KernelName& kernel : kernels) {
    if (kernel.name.find(':') == std::string::npos && !taken.contains(kernel.name)) {
      stand_ins += concat("__global__ void (", kernel.name, ")(); ");
    }
    const std::string type = type_name(question.expressions.size() / 2);
    lines += line_about(kernel, type);
    question.expressions.push_back(concat("(", type, "*)::", kernel.name));
    question.expressions.push_back(concat("__cuhitch_type<", type, ">"));
  }
  // A precompiled header takes in every include that comes before the first declaration.
  const bool has_code =
      source::Lexer(request.source.text).next_code().kind != source::Token::Kind::end;
  question.text = concat(has_code ? "" : "\n\nstatic_assert(true, \"\");", "\n\n#include <",
                         question_name, ">\n");
  question.headers.push_back(
      {std::string(question_name),
       concat("namespace __cuhitch_absent { ", stand_ins, "} using namespace __cuhitch_absent; ",
              "template <class> __global__ void __cuhitch_type(); ",
              "template <class __t> struct __cuhitch_is { typedef __t type; }; ",
              "template <class... __p> __device__ __cuhitch_is<void(__p...)> ",
              "__cuhitch_pick(void (*)(__p...));\n", lines)});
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

std::vector<KernelName> revise_question(std::vector<KernelName> kernels, std::string_view log) {
  if (has_error_elsewhere(log)) return {};
  const auto says = [&](const std::string& part) { return log.find(part) != log.npos; };
  const auto is_at_fault = [&](std::size_t index) {
    return says(concat(question_name, "(", opening_lines + index + 1, ")")) ||
           says(type_name(index));
  };
  std::vector<KernelName> next;
  bool has_culprit = false;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    KernelName& kernel = kernels[index];
    if (is_at_fault(index)) {
      has_culprit = true;
      if (std::exchange(kernel.is_spelled, true) || kernel.parameters.empty()) continue;
    }
    next.push_back(std::move(kernel));
  }
  if (!has_culprit) next.clear();
  return next;
}

}  // namespace hitch::compiler
