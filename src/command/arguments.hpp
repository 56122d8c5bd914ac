// What a subcommand declares, and the parser that all of them share.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace command {

// A mistake on the command line. The command prints it with the usage, and exits with 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  // A long one takes its value as "--arch X" or "--arch=X", a short one as "-I X" or "-IX".
  std::string_view name;
  // What the help calls the value; empty for a flag.
  std::string_view value_name;
  std::string_view help;
};

struct Arguments {
  [[nodiscard]] bool has(std::string_view option) const;
  // In the order given.
  [[nodiscard]] std::vector<std::string> values(std::string_view option) const;
  // Throws UsageError if the option was given more than once.
  [[nodiscard]] std::optional<std::string> value(std::string_view option) const;

  std::vector<std::pair<std::string_view, std::string>> options;
  std::vector<std::string> operands;
  bool wants_help = false;
};

struct Subcommand {
  std::string_view name;
  // What the help calls the one operand, such as "FILE"; empty if it takes none.
  std::string_view operand;
  std::string_view summary;
  std::span<const Option> options;
  // Gives the exit status. An exception is printed, and gives 1.
  int (*run)(const Arguments& arguments);
  // True if the operands are another program's command line. The first of them ends the options.
  bool takes_command = false;
};

// Parses the words after the subcommand's name. Throws UsageError.
Arguments parse(const Subcommand& subcommand, std::span<const std::string> words);

std::string usage(const Subcommand& subcommand);
std::string help(const Subcommand& subcommand);

// One line of a help's two-column list.
std::string help_row(std::string_view term, std::string_view meaning);

}  // namespace command
