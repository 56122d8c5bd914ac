#include "image/mangling.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace hitch {
namespace {

// A short symbol can stand for a deep or a long type, so work and stack need bounds.
constexpr std::size_t max_symbol_size = 8192;
constexpr std::size_t max_items = 1024;
constexpr int max_depth = 48;

struct Spelling {
  std::string_view code;
  std::int32_t kind;
  std::uint32_t size;
};

// The sign of char and wchar_t, and the size of long and wchar_t, depend on the host.
constexpr std::array<Spelling, 27> builtin_types{{
    {"a", CUHITCH_PARAMETER_SIGNED, 1},    {"s", CUHITCH_PARAMETER_SIGNED, 2},
    {"i", CUHITCH_PARAMETER_SIGNED, 4},    {"l", CUHITCH_PARAMETER_SIGNED, 0},
    {"x", CUHITCH_PARAMETER_SIGNED, 8},    {"h", CUHITCH_PARAMETER_UNSIGNED, 1},
    {"t", CUHITCH_PARAMETER_UNSIGNED, 2},  {"j", CUHITCH_PARAMETER_UNSIGNED, 4},
    {"m", CUHITCH_PARAMETER_UNSIGNED, 0},  {"y", CUHITCH_PARAMETER_UNSIGNED, 8},
    {"Du", CUHITCH_PARAMETER_UNSIGNED, 1}, {"Ds", CUHITCH_PARAMETER_UNSIGNED, 2},
    {"Di", CUHITCH_PARAMETER_UNSIGNED, 4}, {"c", CUHITCH_PARAMETER_INTEGER, 1},
    {"w", CUHITCH_PARAMETER_INTEGER, 0},   {"b", CUHITCH_PARAMETER_BOOL, 1},
    {"f", CUHITCH_PARAMETER_FLOAT, 4},     {"d", CUHITCH_PARAMETER_FLOAT, 8},
    {"DF16_", CUHITCH_PARAMETER_FLOAT, 2}, {"DF16b", CUHITCH_PARAMETER_BFLOAT16, 2},
    {"Dn", CUHITCH_PARAMETER_POINTER, 8},  {"v", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"n", CUHITCH_PARAMETER_UNKNOWN, 0},   {"o", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"e", CUHITCH_PARAMETER_UNKNOWN, 0},   {"g", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"z", CUHITCH_PARAMETER_UNKNOWN, 0},
}};

constexpr std::array<Spelling, 2> number_classes{{
    {"__half", CUHITCH_PARAMETER_FLOAT, 2},
    {"__nv_bfloat16", CUHITCH_PARAMETER_BFLOAT16, 2},
}};

struct Type {
  enum class Form : std::uint8_t { single, pack, function };

  Form form = Form::single;
  // The type itself, a pack's types, or a function's parameters.
  Signature items = Signature(1);
};

Type spelled_type(const Spelling& spelling) {
  return {Type::Form::single, {{spelling.kind, spelling.size}}};
}

struct Name {
  std::string text;
  // Those of the last part, if it is a template.
  std::optional<std::vector<Type>> arguments;
  Type type;
};

// A failure empties the input, which ends every loop.
// NOLINTBEGIN(misc-no-recursion)
class Parser {
 public:
  explicit Parser(std::string_view symbol) : rest_(symbol) {
    if (symbol.size() > max_symbol_size || !take("_Z")) give_up();
  }

  [[nodiscard]] bool succeeded() const { return !failed_; }

  Name function_name() { return name(); }

  Signature function_parameters(const Name& function) {
    if (function.arguments) {
      template_arguments_ = *function.arguments;
      type();  // A template's symbol has the return type too.
    }
    return parameter_list("");
  }

 private:
  Type give_up() {
    failed_ = true;
    rest_ = {};
    return {};
  }

  [[nodiscard]] bool next_is_one_of(std::string_view letters) const {
    return !rest_.empty() && letters.find(rest_[0]) != std::string_view::npos;
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  // True until the "E" that closes a list.
  bool list_goes_on() {
    if (rest_.empty()) give_up();
    return !failed_ && !take("E");
  }

  std::size_t number(int base) {
    std::uint16_t value = 0;
    const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    rest_.remove_prefix(static_cast<std::size_t>(parsed.ptr - rest_.data()));
    if (parsed.ec != std::errc()) give_up();
    return value;
  }

  // "_" is the first of the table, "0_" the second.
  Type look_up(const std::vector<Type>& table, int base) {
    const std::size_t index = next_is_one_of("_") ? 0 : number(base) + 1;
    return take("_") && index < table.size() ? table[index] : give_up();
  }

  Type remember(Type type) {
    substitutions_.push_back(type);
    return type;
  }

  void append(Signature& list, const Type& type) {
    if (type.form == Type::Form::function) {
      list.emplace_back();
    } else {
      list.insert(list.end(), type.items.begin(), type.items.end());
    }
    if (list.size() > max_items) give_up();
  }

  std::string_view identifier() {
    const std::size_t size = number(10);
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(text.size());
    if (size == 0 || text.size() != size) give_up();
    return text;
  }

  // Reads one part of a name, and says whether later parts of the symbol can refer to the result.
  bool name_part(Name& name, bool is_first) {
    name.arguments.reset();
    name.type = {};
    if (!is_first && take("I")) {
      name.arguments.emplace();
      while (list_goes_on()) name.arguments->push_back(template_argument());
      return true;
    }
    if (is_first && take("T")) {
      name.type = look_up(template_arguments_, 10);
      return true;
    }
    const bool is_in_std = is_first && take("St");
    if (is_first && !is_in_std && take("S")) {
      name.type = look_up(substitutions_, 36);
      return false;
    }
    take("L");
    const std::string_view text = identifier();
    while (take("B")) identifier();
    name.text.append(is_first ? "" : "::").append(is_in_std ? "std::" : "").append(text);
    const auto* known = std::ranges::find(number_classes, name.text, &Spelling::code);
    if (known != number_classes.end()) name.type = spelled_type(*known);
    return true;
  }

  // The whole of a function's name is the one thing that cannot be referred to.
  Name name(bool is_type = false) {
    Name name;
    const bool is_nested = take("N");
    bool is_new = name_part(name, true);
    while (is_nested ? list_goes_on() : (!name.arguments && next_is_one_of("I"))) {
      if (is_new) remember(name.type);
      is_new = name_part(name, false);
    }
    if (is_new && is_type) remember(name.type);
    return name;
  }

  // Only a bare template parameter, or a pack of them, is followed.
  void expression() {
    take("sp");
    if (take("T")) {
      look_up(template_arguments_, 10);
    } else {
      give_up();
    }
  }

  Type template_argument() {
    if (take("J")) return nested(&Parser::pack);
    if (take("L")) {
      type();
      while (next_is_one_of("n0123456789abcdef")) rest_.remove_prefix(1);
    } else if (take("X")) {
      expression();
    } else {
      return type();
    }
    return take("E") ? Type() : give_up();
  }

  Type pack() {
    Type pack{Type::Form::pack, {}};
    while (list_goes_on()) append(pack.items, template_argument());
    return pack;
  }

  // Reads to `end`, which is "E" or the end of the symbol.
  Signature parameter_list(std::string_view end) {
    Signature list;
    if (rest_.empty()) give_up();
    take("v");
    while (end.empty() ? !rest_.empty() : list_goes_on()) append(list, type());
    return list;
  }

  Type function_type() {
    take("Y");
    type();
    return {Type::Form::function, parameter_list("E")};
  }

  // A reference is passed as a pointer.
  Type pointer_type() {
    const Type target = type();
    const bool is_pack = target.form == Type::Form::pack;
    return {is_pack ? Type::Form::pack : Type::Form::single,
            Signature(is_pack ? target.items.size() : 1, {CUHITCH_PARAMETER_POINTER, 8})};
  }

  Type array_type() {
    if (next_is_one_of("T")) expression();
    while (next_is_one_of("0123456789")) rest_.remove_prefix(1);
    if (!take("_")) return give_up();
    type();
    return {};
  }

  Type any_type() {
    for (const Spelling& builtin : builtin_types) {
      if (take(builtin.code)) return spelled_type(builtin);
    }
    if (next_is_one_of("rVK")) {
      while (next_is_one_of("rVK")) rest_.remove_prefix(1);
      return remember(type());
    }
    if (take("P") || take("R") || take("O")) return remember(pointer_type());
    if (take("F") || take("DoF")) return remember(function_type());
    if (take("A")) return remember(array_type());
    if (take("Dp")) {
      const Type pattern = type();
      return pattern.form == Type::Form::pack ? remember(pattern) : give_up();
    }
    return name(true).type;
  }

  Type nested(Type (Parser::*read)()) {
    Type result = ++depth_ <= max_depth ? (this->*read)() : give_up();
    --depth_;
    return result;
  }

  Type type() { return nested(&Parser::any_type); }

  std::string_view rest_;
  std::vector<Type> substitutions_;
  std::vector<Type> template_arguments_;
  int depth_ = 0;
  bool failed_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<Signature> mangled_parameters(std::string_view symbol) {
  Parser parser(symbol);
  const Name name = parser.function_name();
  Signature parameters = parser.function_parameters(name);
  if (!parser.succeeded()) return std::nullopt;
  return parameters;
}

std::optional<Signature> mangled_type_parameters(std::string_view symbol) {
  Parser parser(symbol);
  const Name name = parser.function_name();
  if (!parser.succeeded() || !name.arguments || name.arguments->size() != 1) return std::nullopt;
  const Type& argument = name.arguments->front();
  if (argument.form != Type::Form::function) return std::nullopt;
  return argument.items;
}

std::string unmangled_name(std::string_view symbol) {
  // The name comes first, so it stands even if its template arguments are not understood.
  std::string text = Parser(symbol).function_name().text;
  return text.ends_with("::") ? std::string() : text;
}

}  // namespace hitch
