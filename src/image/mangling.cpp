#include "image/mangling.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

namespace hitch {
namespace {

// A short symbol can stand for a deep or a long type, so work and stack need bounds.
constexpr std::size_t max_symbol_size = 8192;
constexpr std::size_t max_items = 1024;
constexpr std::size_t max_copied_items = 64 * max_items;
constexpr int max_depth = 48;

struct Spelling {
  std::string_view code;
  std::int32_t kind;
  std::uint32_t size;
  std::int32_t element_type = CUHITCH_ELEMENT_UNKNOWN;
  std::uint32_t lanes = 1;
};

// Device code has the long of the host that it is compiled for.
constexpr std::int32_t long_element =
    sizeof(long) == 8 ? CUHITCH_ELEMENT_INT64 : CUHITCH_ELEMENT_INT32;
constexpr std::int32_t unsigned_long_element =
    sizeof(long) == 8 ? CUHITCH_ELEMENT_UINT64 : CUHITCH_ELEMENT_UINT32;

// The sign of char and wchar_t, and the size of long and wchar_t, depend on the host.
constexpr std::array<Spelling, 27> builtin_types{{
    {"a", CUHITCH_PARAMETER_SIGNED, 1, CUHITCH_ELEMENT_INT8},
    {"s", CUHITCH_PARAMETER_SIGNED, 2, CUHITCH_ELEMENT_INT16},
    {"i", CUHITCH_PARAMETER_SIGNED, 4, CUHITCH_ELEMENT_INT32},
    {"l", CUHITCH_PARAMETER_SIGNED, 0, long_element},
    {"x", CUHITCH_PARAMETER_SIGNED, 8, CUHITCH_ELEMENT_INT64},
    {"h", CUHITCH_PARAMETER_UNSIGNED, 1, CUHITCH_ELEMENT_UINT8},
    {"t", CUHITCH_PARAMETER_UNSIGNED, 2, CUHITCH_ELEMENT_UINT16},
    {"j", CUHITCH_PARAMETER_UNSIGNED, 4, CUHITCH_ELEMENT_UINT32},
    {"m", CUHITCH_PARAMETER_UNSIGNED, 0, unsigned_long_element},
    {"y", CUHITCH_PARAMETER_UNSIGNED, 8, CUHITCH_ELEMENT_UINT64},
    {"Du", CUHITCH_PARAMETER_UNSIGNED, 1, CUHITCH_ELEMENT_UINT8},
    {"Ds", CUHITCH_PARAMETER_UNSIGNED, 2, CUHITCH_ELEMENT_UINT16},
    {"Di", CUHITCH_PARAMETER_UNSIGNED, 4, CUHITCH_ELEMENT_UINT32},
    {"c", CUHITCH_PARAMETER_INTEGER, 1, CUHITCH_ELEMENT_INT8},
    {"w", CUHITCH_PARAMETER_INTEGER, 0},
    {"b", CUHITCH_PARAMETER_BOOL, 1, CUHITCH_ELEMENT_BOOL},
    {"f", CUHITCH_PARAMETER_FLOAT, 4, CUHITCH_ELEMENT_FLOAT32},
    {"d", CUHITCH_PARAMETER_FLOAT, 8, CUHITCH_ELEMENT_FLOAT64},
    {"DF16_", CUHITCH_PARAMETER_FLOAT, 2, CUHITCH_ELEMENT_FLOAT16},
    {"DF16b", CUHITCH_PARAMETER_BFLOAT16, 2, CUHITCH_ELEMENT_BFLOAT16},
    {"Dn", CUHITCH_PARAMETER_POINTER, 8},
    {"v", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"n", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"o", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"e", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"g", CUHITCH_PARAMETER_UNKNOWN, 0},
    {"z", CUHITCH_PARAMETER_UNKNOWN, 0},
}};

constexpr std::array<Spelling, 8> number_classes{{
    {"__half", CUHITCH_PARAMETER_FLOAT, 2, CUHITCH_ELEMENT_FLOAT16},
    {"__nv_bfloat16", CUHITCH_PARAMETER_BFLOAT16, 2, CUHITCH_ELEMENT_BFLOAT16},
    {"__half2", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT16, 2},
    {"__nv_bfloat162", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_BFLOAT16, 2},
    {"__nv_fp8_e4m3", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT8_E4M3},
    {"__nv_fp8_e5m2", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT8_E5M2},
    {"__nv_fp8x4_e4m3", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT8_E4M3, 4},
    {"__nv_fp8x4_e5m2", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT8_E5M2, 4},
}};

// Those of CUTLASS, PyTorch and Eigen. Elsewhere a class of such a name may be anything.
constexpr std::array<std::string_view, 3> number_libraries{"cutlass", "c10", "Eigen"};
constexpr std::array<Spelling, 8> library_classes{{
    {"half_t", CUHITCH_PARAMETER_FLOAT, 2, CUHITCH_ELEMENT_FLOAT16},
    {"bfloat16_t", CUHITCH_PARAMETER_BFLOAT16, 2, CUHITCH_ELEMENT_BFLOAT16},
    {"float_e4m3_t", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT8_E4M3},
    {"float_e5m2_t", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT8_E5M2},
    {"tfloat32_t", CUHITCH_PARAMETER_UNKNOWN, 0, CUHITCH_ELEMENT_FLOAT32},
    {"Half", CUHITCH_PARAMETER_FLOAT, 2, CUHITCH_ELEMENT_FLOAT16},
    {"BFloat16", CUHITCH_PARAMETER_BFLOAT16, 2, CUHITCH_ELEMENT_BFLOAT16},
    {"half", CUHITCH_PARAMETER_FLOAT, 2, CUHITCH_ELEMENT_FLOAT16},
}};

// With a digit from 1 to 4, each is one of CUDA's vector types.
constexpr std::array<std::pair<std::string_view, std::int32_t>, 12> vector_stems{{
    {"char", CUHITCH_ELEMENT_INT8},
    {"uchar", CUHITCH_ELEMENT_UINT8},
    {"short", CUHITCH_ELEMENT_INT16},
    {"ushort", CUHITCH_ELEMENT_UINT16},
    {"int", CUHITCH_ELEMENT_INT32},
    {"uint", CUHITCH_ELEMENT_UINT32},
    {"long", long_element},
    {"ulong", unsigned_long_element},
    {"longlong", CUHITCH_ELEMENT_INT64},
    {"ulonglong", CUHITCH_ELEMENT_UINT64},
    {"float", CUHITCH_ELEMENT_FLOAT32},
    {"double", CUHITCH_ELEMENT_FLOAT64},
}};

struct Item {
  Parameter parameter{};
  // What a pointer to this type would point to.
  Pointee as_pointee{CUHITCH_ELEMENT_UNKNOWN, 1, CUHITCH_ACCESS_WRITABLE};
};

using Items = std::vector<Item>;

Signature signature_of(const Items& items) {
  Signature signature;
  for (const Item& item : items) signature.push_back(item.parameter);
  return signature;
}

struct Type {
  // The first three are types. The others are the templates and namespaces that are known.
  enum class Form : std::uint8_t {
    single,
    pack,
    function,
    complex_template,
    view_template,
    number_library,
    cuda,
    cuda_std,
  };

  Form form = Form::single;
  // The type itself, a pack's types, or a function's parameters.
  Items items = Items(1);
};

Type spelled_type(const Spelling& spelling) {
  const Pointee as_pointee{spelling.element_type, spelling.lanes, CUHITCH_ACCESS_WRITABLE};
  return {Type::Form::single, {{{spelling.kind, spelling.size}, as_pointee}}};
}

// `path` has the namespaces that the symbol spells out, and `outer` is the form of the innermost.
Type class_type(std::string_view path, Type::Form outer) {
  const std::string_view last = path.substr(path.rfind(':') + 1);
  if (path == "cuda") return {Type::Form::cuda};
  if (outer == Type::Form::cuda && last == "std") return {Type::Form::cuda_std};
  // The library's version is an inline namespace.
  if (outer == Type::Form::cuda_std && last.starts_with("__")) return {outer};
  if (outer == Type::Form::cuda_std && (last == "span" || last == "mdspan")) {
    const std::int32_t kind = last == "span" ? CUHITCH_PARAMETER_SPAN : CUHITCH_PARAMETER_MDSPAN;
    return {Type::Form::view_template, {{{kind}}}};
  }
  const bool is_in_library = outer == Type::Form::number_library;
  const auto& classes = is_in_library ? library_classes : number_classes;
  const auto known = std::ranges::find(classes, is_in_library ? last : path, &Spelling::code);
  if (known != classes.end()) return spelled_type(*known);
  if (std::ranges::count(number_libraries, path) != 0) return {Type::Form::number_library};
  if (last == "complex") return {Type::Form::complex_template};
  // CUDA 13 has double4_16a and double4_32a.
  if (path.ends_with("4_16a") || path.ends_with("4_32a")) path.remove_suffix(4);
  for (const auto& [stem, element_type] : vector_stems) {
    if (path.size() != stem.size() + 1 || !path.starts_with(stem)) continue;
    if (const auto lanes = static_cast<std::uint32_t>(path.back() - '0'); lanes - 1 < 4) {
      return spelled_type({{}, CUHITCH_PARAMETER_UNKNOWN, 0, element_type, lanes});
    }
  }
  return {};
}

Type complex_type(const std::vector<Type>& arguments) {
  if (arguments.size() != 1 || arguments[0].form != Type::Form::single) return {};
  const Pointee& part = arguments[0].items[0].as_pointee;
  const auto pair = [](std::int32_t element_type) {
    return spelled_type({{}, CUHITCH_PARAMETER_UNKNOWN, 0, element_type});
  };
  if (part.element_type == CUHITCH_ELEMENT_FLOAT16) return pair(CUHITCH_ELEMENT_COMPLEX32);
  if (part.element_type == CUHITCH_ELEMENT_FLOAT32) return pair(CUHITCH_ELEMENT_COMPLEX64);
  if (part.element_type == CUHITCH_ELEMENT_FLOAT64) return pair(CUHITCH_ELEMENT_COMPLEX128);
  return {};
}

Type view_type(Items items, const std::vector<Type>& arguments) {
  if (arguments.empty() || arguments[0].form != Type::Form::single) return {};
  items[0].parameter.pointee = arguments[0].items[0].as_pointee;
  return {Type::Form::single, std::move(items)};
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
    return signature_of(parameter_list(""));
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
    return take("_") && index < table.size() ? copy_of(table[index]) : give_up();
  }

  Type copy_of(const Type& type) {
    copied_items_ += type.items.size();
    return copied_items_ <= max_copied_items ? type : give_up();
  }

  Type remember(Type type) {
    substitutions_.push_back(copy_of(type));
    return type;
  }

  void append(Items& list, const Type& type) {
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
    const Type outer = std::exchange(name.type, {});
    if (!is_first && take("I")) {
      name.arguments.emplace();
      while (list_goes_on()) name.arguments->push_back(template_argument());
      if (outer.form == Type::Form::complex_template) name.type = complex_type(*name.arguments);
      if (outer.form == Type::Form::view_template) {
        name.type = view_type(outer.items, *name.arguments);
      }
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
    name.type = class_type(name.text, outer.form);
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
  Items parameter_list(std::string_view end) {
    Items list;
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
    Type target = type();
    if (target.form == Type::Form::function) target = {Type::Form::single, {{{}, {}}}};
    // An array of pointers is an array of addresses.
    const Pointee address{CUHITCH_ELEMENT_UINT64, 1, CUHITCH_ACCESS_WRITABLE};
    for (Item& item : target.items)
      item = {{CUHITCH_PARAMETER_POINTER, 8, 0, item.as_pointee}, address};
    return target;
  }

  Type array_type() {
    if (next_is_one_of("T")) expression();
    while (next_is_one_of("0123456789")) rest_.remove_prefix(1);
    if (!take("_")) return give_up();
    const Type element = type();
    if (element.form != Type::Form::single) return {};
    return {Type::Form::single, {{{}, element.items[0].as_pointee}}};
  }

  Type qualified_type() {
    bool is_const = false;
    for (; next_is_one_of("rVK"); rest_.remove_prefix(1)) is_const = rest_[0] == 'K';
    Type qualified = type();
    if (!is_const || qualified.form == Type::Form::function) return qualified;
    for (Item& item : qualified.items) item.as_pointee.access = CUHITCH_ACCESS_READ_ONLY;
    return qualified;
  }

  Type any_type() {
    for (const Spelling& builtin : builtin_types) {
      if (take(builtin.code)) return spelled_type(builtin);
    }
    if (next_is_one_of("rVK")) return remember(qualified_type());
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
  std::size_t copied_items_ = 0;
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
  return signature_of(argument.items);
}

std::string compact_name(std::string_view expression) {
  const auto is_of_word = [](char letter) {
    return letter == '_' || std::isalnum(letter & 0xff) != 0;
  };
  std::string name;
  bool follows_blank = false;
  bool is_quoted = false;
  for (const char letter : expression) {
    const bool is_blank = !is_quoted && (letter == ' ' || letter == '\t');
    if (follows_blank && !name.empty() && is_of_word(name.back()) && is_of_word(letter))
      name += ' ';
    if (!is_blank && !(name.empty() && letter == '&')) name += letter;
    follows_blank = is_blank;
    is_quoted = is_quoted != (letter == '\'');
  }
  return name;
}

std::string unmangled_name(std::string_view symbol) {
  // The name comes first, so it stands even if its template arguments are not understood.
  std::string text = Parser(symbol).function_name().text;
  return text.ends_with("::") ? std::string() : text;
}

}  // namespace hitch
