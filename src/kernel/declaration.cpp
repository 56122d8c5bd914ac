// Each parameter is mangled, so that types mean here what they mean in a symbol.
#include "kernel/declaration.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "image/mangling.hpp"
#include "image/signature.hpp"

namespace hitch {
namespace {

// The words of a type stand in the order of the alphabet, and without "int" if there are others.
// clang-format off
constexpr std::pair<std::string_view, std::string_view> type_codes[] = {
    {"void", "v"}, {"bool", "b"}, {"float", "f"}, {"double", "d"},
    {"char", "c"}, {"char signed", "a"}, {"char unsigned", "h"},
    {"short", "s"}, {"short signed", "s"}, {"short unsigned", "t"},
    {"int", "i"}, {"signed", "i"}, {"unsigned", "j"}, {"uint", "j"},
    {"long", "l"}, {"long signed", "l"}, {"long unsigned", "m"},
    {"long long", "x"}, {"long long signed", "x"}, {"long long unsigned", "y"},
    {"int8_t", "a"}, {"int16_t", "s"}, {"int32_t", "i"}, {"int64_t", "x"}, {"ptrdiff_t", "x"},
    {"uint8_t", "h"}, {"uint16_t", "t"}, {"uint32_t", "j"}, {"uint64_t", "y"}, {"size_t", "y"},
    {"half", "6__half"}, {"half2", "7__half2"}, {"nv_bfloat16", "13__nv_bfloat16"},
};
// clang-format on

using Words = std::vector<std::string_view>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// The words and stars of each parameter. Of a name with "::", only the last part counts, and
// nothing within angle brackets does.
std::vector<Words> split_parameters(std::string_view text) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<Words> parameters(1);
  for (int depth = 0; !text.empty();) {
    const auto letters = std::ranges::find_if_not(text, is_letter) - text.begin();
    const std::string_view word = text.substr(0, std::max<std::size_t>(letters, 1));
    text.remove_prefix(word.size());
    depth += static_cast<int>(word == "<") - static_cast<int>(word == ">");
    if (depth != 0 || text.starts_with("::")) continue;
    if (word == ",") parameters.emplace_back();
    if (word == "[") parameters.back().emplace_back("*");
    if (letters != 0 || word == "*") parameters.back().push_back(word);
  }
  if (parameters.size() == 1 && (parameters[0].empty() || parameters[0] == Words{"void"}))
    return {};
  return parameters;
}

std::string mangled(Words words) {
  const auto stars = static_cast<std::size_t>(std::ranges::count(words, "*"));
  words.erase(std::ranges::find(words, "*"), words.end());
  const bool is_const = std::erase(words, "const") != 0 && stars == 1;
  std::erase_if(words, [](std::string_view word) {
    return is_among(word, {"volatile", "struct", "enum", "__grid_constant__", "__restrict__"});
  });
  if (words.empty()) return {};
  // What follows the type is the parameter's name.
  const auto is_name = [](std::string_view word) {
    return !is_among(word, {"signed", "unsigned", "char", "short", "int", "long"});
  };
  words.erase(std::find_if(words.begin() + 1, words.end(), is_name), words.end());
  if (words.size() > 1) std::erase(words, "int");
  std::ranges::sort(words);
  std::string type;
  for (const std::string_view word : words) type += concat(type.empty() ? "" : " ", word);
  const auto row = std::ranges::find_if(type_codes, [&](auto& it) { return it.first == type; });
  return concat("_Z1k", std::string(stars, 'P'), is_const ? "K" : "",
                row != std::end(type_codes) ? std::string(row->second) : concat(type.size(), type));
}

}  // namespace

Result<> apply_declaration(std::string_view declaration, std::string_view kernel,
                           Signature& known) {
  const std::vector<Words> parameters = split_parameters(declaration);
  const std::string opening = concat("the signature given for ", kernel, describe(known));
  if (parameters.size() != known.size()) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, opening, " has ", parameters.size(), " parameters, not ",
                known.size(), "; list them as C++ does, such as \"const float* x, int n\"");
  }
  for (std::size_t index = 0; index < known.size(); ++index) {
    const auto declared = mangled_parameters(mangled(parameters[index]));
    const Parameter before = known[index];
    const bool is_read = declared && declared->size() == 1;
    if (is_read && is_view(before) && (*declared)[0].kind == CUHITCH_PARAMETER_UNKNOWN) continue;
    if (is_read) known[index] = (*combine({Signature{before}, {}, {}, declared}))[0];
    const std::int32_t kind = is_read ? (*declared)[0].kind : -1;
    if ((kind != CUHITCH_PARAMETER_UNKNOWN && kind != known[index].kind) ||
        (before.pointee != Pointee{} && before.pointee != known[index].pointee)) {
      return fail(CUHITCH_ERROR_WRONG_TYPE, opening, " is at odds with its parameter ", index + 1,
                  "; declare it as the kernel's source does");
    }
  }
  return {};
}

}  // namespace hitch
