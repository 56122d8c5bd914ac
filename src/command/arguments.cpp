#include "arguments.hpp"

#include <algorithm>

namespace command {
namespace {

std::string quoted(std::string_view word) {
  std::string text = "'";
  return text.append(word).append("'");
}

std::string spelling(const Option& option) {
  std::string text(option.name);
  if (!option.value_name.empty()) text.append(" ").append(option.value_name);
  return text;
}

// Splits "--arch=X" and "-IX" into the name and the attached value.
std::pair<std::string_view, std::optional<std::string_view>> split(std::string_view word) {
  const bool is_long = word.starts_with("--");
  const std::size_t end = is_long ? word.find('=') : 2;
  if (end >= word.size()) return {word, std::nullopt};
  return {word.substr(0, end), word.substr(is_long ? end + 1 : end)};
}

// Takes the option at the front of `words`, and gives the number of words that it used.
std::size_t take_option(const Subcommand& subcommand, std::span<const std::string> words,
                        Arguments& arguments) {
  const auto [name, attached] = split(words.front());
  const auto option = std::ranges::find(subcommand.options, name, &Option::name);
  if (option == subcommand.options.end()) {
    throw UsageError("unknown option " + quoted(words.front()));
  }
  const bool is_flag = option->value_name.empty();
  if (is_flag && attached) throw UsageError(quoted(name) + " takes no value");
  if (is_flag || attached) {
    arguments.options.emplace_back(option->name, attached.value_or(""));
    return 1;
  }
  if (words.size() < 2) throw UsageError(quoted(name) + " needs a value: " + spelling(*option));
  arguments.options.emplace_back(option->name, words[1]);
  return 2;
}

void check_operands(const Subcommand& subcommand, const std::vector<std::string>& operands) {
  const std::size_t wanted = subcommand.operand.empty() ? 0 : 1;
  if (operands.size() > wanted) throw UsageError("unexpected argument " + quoted(operands[wanted]));
  if (operands.size() < wanted) throw UsageError("missing " + std::string(subcommand.operand));
}

}  // namespace

bool Arguments::has(std::string_view option) const {
  return !values(option).empty();
}

std::vector<std::string> Arguments::values(std::string_view option) const {
  std::vector<std::string> found;
  for (const auto& [name, given] : options) {
    if (name == option) found.push_back(given);
  }
  return found;
}

std::optional<std::string> Arguments::value(std::string_view option) const {
  const std::vector<std::string> found = values(option);
  if (found.size() > 1) throw UsageError(quoted(option) + " is given more than once");
  if (found.empty()) return std::nullopt;
  return found.front();
}

Arguments parse(const Subcommand& subcommand, std::span<const std::string> words) {
  Arguments arguments;
  while (!words.empty()) {
    const std::string& word = words.front();
    std::size_t used = 1;
    if (word == "--help" || word == "-h") {
      arguments.wants_help = true;
      return arguments;
    }
    if (word == "--" || (subcommand.takes_command && !word.starts_with('-'))) {
      const auto rest = words.subspan(word == "--" ? 1 : 0);
      arguments.operands.insert(arguments.operands.end(), rest.begin(), rest.end());
      break;
    }
    if (word.size() > 1 && word.front() == '-') {
      used = take_option(subcommand, words, arguments);
    } else {
      arguments.operands.push_back(word);
    }
    words = words.subspan(used);
  }
  if (!subcommand.takes_command) check_operands(subcommand, arguments.operands);
  return arguments;
}

std::string usage(const Subcommand& subcommand) {
  std::string text = "usage: cuhitch ";
  text.append(subcommand.name);
  const std::string operand =
      subcommand.operand.empty() ? "" : std::string(" ").append(subcommand.operand);
  if (!subcommand.takes_command) text += operand;
  for (const Option& option : subcommand.options) text.append(" [").append(spelling(option)) += ']';
  return text + (subcommand.takes_command ? operand : "") + "\n";
}

std::string help(const Subcommand& subcommand) {
  std::string text = usage(subcommand);
  text.append("\n").append(subcommand.summary).append("\n\n");
  for (const Option& option : subcommand.options) text += help_row(spelling(option), option.help);
  return text + help_row("-h, --help", "Show this help.");
}

std::string help_row(std::string_view term, std::string_view meaning) {
  constexpr std::size_t meaning_column = 20;
  std::string row = "  ";
  row.append(term);
  row.resize(std::max(row.size() + 2, meaning_column), ' ');
  return row.append(meaning) + "\n";
}

}  // namespace command
