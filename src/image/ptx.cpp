#include "image/ptx.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace hitch {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' || letter == '%';
}

// Words, directives, strings and single marks, without the comments. An empty token is the end.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  std::string_view next() {
    skip_blanks();
    const std::string_view token = rest_.substr(0, token_size());
    rest_.remove_prefix(token.size());
    return token;
  }

  // Goes past the mark that closes one just read. False if there is none.
  bool skip_group(char open, char close) {
    for (std::size_t depth = 1; depth > 0;) {
      const std::string_view token = next();
      if (token.empty()) return false;
      if (token[0] == open) ++depth;
      if (token[0] == close) --depth;
    }
    return true;
  }

  // Goes past the next semicolon. False if there is none.
  bool skip_statement() {
    std::string_view token = next();
    while (!token.empty() && token != ";") token = next();
    return !token.empty();
  }

 private:
  void skip_past(std::string_view end) {
    const std::size_t at = rest_.find(end, 2);
    rest_.remove_prefix(at == npos ? rest_.size() : at + end.size());
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (static_cast<unsigned char>(rest_[0]) <= ' ') {
        rest_.remove_prefix(1);
      } else if (rest_.starts_with("//")) {
        skip_past("\n");
      } else if (rest_.starts_with("/*")) {
        skip_past("*/");
      } else {
        return;
      }
    }
  }

  [[nodiscard]] std::size_t token_size() const {
    if (rest_.empty()) return 0;
    std::size_t size = 1;
    if (rest_[0] == '"') {
      size = rest_.find_first_of("\"\n", 1);
      return size == npos ? npos : size + 1;
    }
    if (rest_[0] != '.' && !is_word_letter(rest_[0])) return 1;
    const bool is_number = rest_[0] >= '0' && rest_[0] <= '9';
    while (size < rest_.size() &&
           (is_word_letter(rest_[size]) || (is_number && rest_[size] == '.'))) {
      ++size;
    }
    return size;
  }

  std::string_view rest_;
};

bool is_name(std::string_view token) {
  return !token.empty() && is_word_letter(token[0]) && (token[0] < '0' || token[0] > '9');
}

// 0 for what is no size of a parameter.
std::uint32_t parse_size(std::string_view token) {
  const bool is_hex = token.starts_with("0x") || token.starts_with("0X");
  const int base = is_hex ? 16 : (token.starts_with('0') ? 8 : 10);
  const char* end = token.data() + token.size();
  std::uint32_t size = 0;
  const auto parsed = std::from_chars(token.data() + (is_hex ? 2 : 0), end, size, base);
  return parsed.ptr == end && size <= max_parameter_bytes ? size : 0;
}

struct PtxType {
  std::string_view name;
  std::int32_t kind;
  std::uint32_t size;
};

// Compilers write .u for signed integers, bools and pointers too.
constexpr std::array<PtxType, 16> ptx_types{{
    {".u8", CUHITCH_PARAMETER_INTEGER, 1},
    {".u16", CUHITCH_PARAMETER_INTEGER, 2},
    {".u32", CUHITCH_PARAMETER_INTEGER, 4},
    {".u64", CUHITCH_PARAMETER_INTEGER, 8},
    {".s8", CUHITCH_PARAMETER_SIGNED, 1},
    {".s16", CUHITCH_PARAMETER_SIGNED, 2},
    {".s32", CUHITCH_PARAMETER_SIGNED, 4},
    {".s64", CUHITCH_PARAMETER_SIGNED, 8},
    {".f16", CUHITCH_PARAMETER_FLOAT, 2},
    {".f32", CUHITCH_PARAMETER_FLOAT, 4},
    {".f64", CUHITCH_PARAMETER_FLOAT, 8},
    {".b8", CUHITCH_PARAMETER_UNKNOWN, 1},
    {".b16", CUHITCH_PARAMETER_UNKNOWN, 2},
    {".b32", CUHITCH_PARAMETER_UNKNOWN, 4},
    {".b64", CUHITCH_PARAMETER_UNKNOWN, 8},
    {".b128", CUHITCH_PARAMETER_STRUCT, 16},
}};

// One ".param ..." of a kernel.
struct Declared {
  const PtxType* type = nullptr;
  std::uint32_t alignment = 1;
  std::optional<std::uint32_t> count;
  bool is_pointer = false;
  bool is_understood = true;
};

void read_parameter_token(std::string_view previous, std::string_view token, Declared& declared) {
  const auto type = std::ranges::find(ptx_types, token, &PtxType::name);
  if (previous == ".align") {
    // After .ptr it is the alignment of what is pointed to.
    if (!declared.is_pointer) declared.alignment = parse_size(token);
  } else if (previous == "[") {
    declared.count = parse_size(token);
  } else if (type != ptx_types.end()) {
    declared.type = &*type;
  } else if (token == ".ptr") {
    declared.is_pointer = true;
  } else if (token == "[" && !declared.count) {
    declared.count = 0;
  } else if (!is_name(token) && token != "]" && token != ".param" && token != ".align" &&
             !declared.is_pointer) {
    declared.is_understood = false;
  }
}

bool append_parameter(const Declared& declared, Signature& signature) {
  if (!declared.is_understood || declared.type == nullptr || declared.alignment == 0) return false;
  const std::uint32_t alignment = std::max(declared.alignment, declared.type->size);
  const std::uint32_t end = signature.empty() ? 0 : signature.back().offset + signature.back().size;
  Parameter parameter{declared.type->kind, declared.type->size * declared.count.value_or(1),
                      (end + alignment - 1) / alignment * alignment};
  if (declared.is_pointer && parameter.size == 8) parameter.kind = CUHITCH_PARAMETER_POINTER;
  if (declared.count) parameter.kind = CUHITCH_PARAMETER_STRUCT;
  signature.push_back(parameter);
  return parameter.size != 0 && parameter.offset + parameter.size <= max_parameter_bytes;
}

// Reads a copy of the tokens that follow a kernel's name.
std::optional<Signature> read_signature(Tokens tokens) {
  Signature signature;
  if (tokens.next() != "(") return signature;
  std::string_view token = tokens.next();
  while (token != ")") {
    Declared declared;
    for (std::string_view previous; token != "," && token != ")"; token = tokens.next()) {
      if (token.empty() || token == "{" || token == ";") return std::nullopt;
      read_parameter_token(previous, token, declared);
      previous = token;
    }
    if (!append_parameter(declared, signature)) return std::nullopt;
    if (token == ",") token = tokens.next();
  }
  return signature;
}

Failure unfinished(std::string_view what) {
  return fail(CUHITCH_ERROR_INVALID_IMAGE, "it ends within the declaration of ",
              what.empty() ? "something" : valid_utf8(what.substr(0, 200)));
}

// Goes past a body or a semicolon, and says whether it was a body.
Result<bool> finish_declaration(Tokens& tokens, std::string_view name) {
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ";") return false;
    // A pragma may stand before a body, and has a semicolon of its own.
    if (token == ".pragma" && !tokens.skip_statement()) break;
    if (token == "(" && !tokens.skip_group('(', ')')) break;
    if (token == "{" && !tokens.skip_group('{', '}')) break;
    if (token == "{") return true;
    if (name.empty() && is_name(token)) name = token;
  }
  return unfinished(name);
}

Result<> read_kernel(Tokens& tokens, Contents& contents) {
  const std::string_view name = tokens.next();
  std::optional<Signature> signature = read_signature(tokens);
  HITCH_LET(has_body, finish_declaration(tokens, name));
  if (has_body) contents.source_kernels.push_back({std::string(name), std::move(signature)});
  return {};
}

Result<> read_variable(Tokens& tokens, bool is_defined_here, Contents& contents) {
  std::string_view name;
  for (std::string_view token = tokens.next(); token != ";"; token = tokens.next()) {
    if (token.empty()) return unfinished(name);
    if (name.empty() && is_name(token)) name = token;
  }
  if (is_defined_here) contents.globals.emplace_back(name);
  return {};
}

// Reads a copy of the tokens that follow ".func".
std::string_view function_name(Tokens tokens) {
  const std::string_view first = tokens.next();
  return first == "(" && tokens.skip_group('(', ')') ? tokens.next() : first;
}

bool is_linkage(std::string_view token) {
  return token == ".visible" || token == ".weak" || token == ".extern" || token == ".common";
}

}  // namespace

bool is_ptx(std::string_view text) {
  return Tokens(text).next() == ".version";
}

std::string_view ptx_version(std::string_view text) {
  Tokens tokens(text);
  return tokens.next() == ".version" ? tokens.next() : std::string_view();
}

Result<> read_ptx(std::string_view text, Contents& contents) {
  const std::size_t nul = text.find('\0');
  if (text.find_first_not_of('\0', nul) != npos) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "it has a NUL at offset ", nul,
                ", where the driver would stop reading");
  }
  Tokens tokens(text);
  std::string_view previous;
  bool has_target = false;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ".entry") HITCH_TRY(read_kernel(tokens, contents));
    if (token == ".func" && previous == ".extern" && is_of_device_runtime(function_name(tokens))) {
      contents.needs_device_runtime = true;
    }
    if (token == ".func" || token == ".section") HITCH_TRY(finish_declaration(tokens, {}));
    if (token == ".global" || token == ".const" || token == ".shared") {
      HITCH_TRY(read_variable(tokens, previous != ".extern" && token != ".shared", contents));
    }
    has_target = has_target || previous == ".target";
    previous = token;
  }
  if (!has_target) return fail(CUHITCH_ERROR_INVALID_IMAGE, "it names no .target");
  if (is_linkage(previous)) return unfinished({});
  return {};
}

}  // namespace hitch
