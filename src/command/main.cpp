// The cuhitch command. It uses the library's public C interface alone.
#include <cuhitch/cuhitch.h>

#include "output.hpp"
#include "start.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_misused = 2;

std::string overview() {
  std::string text = "usage: cuhitch COMMAND [OPTION...]\n\n";
  for (const Subcommand* subcommand : subcommands()) {
    text += help_row(subcommand->name, subcommand->summary);
  }
  return text + "\n" + help_row("-h, --help", "Show this help, or after a command its own.") +
         help_row("--version", "Show the version.");
}

int misuse(const std::string& mistake, const std::string& guidance) {
  print_error("cuhitch: " + mistake + "\n" + guidance);
  return exit_misused;
}

int run_subcommand(const Subcommand& subcommand, std::span<const std::string> words) {
  try {
    const Arguments arguments = parse(subcommand, words);
    if (!arguments.wants_help) return subcommand.run(arguments);
    print(help(subcommand));
    return 0;
  } catch (const UsageError& error) {
    return misuse(error.what(), usage(subcommand));
  }
}

int run_words(std::span<const std::string> words) {
  if (words.empty()) return misuse("no command was given", overview());
  const std::string& first = words.front();
  for (const Subcommand* subcommand : subcommands()) {
    if (subcommand->name == first) return run_subcommand(*subcommand, words.subspan(1));
  }
  if (first != "--version" && first != "--help" && first != "-h") {
    const std::string kind = first.starts_with('-') ? "option" : "command";
    return misuse("unknown " + kind + " '" + first + "'", overview());
  }
  if (words.size() > 1) return misuse("unexpected argument '" + words[1] + "'", overview());
  print(first == "--version" ? std::string("cuhitch ") + cuhitch_version() + "\n" : overview());
  return 0;
}

}  // namespace

int start(std::span<const std::string> words) {
  try {
    return run_words(words.subspan(words.empty() ? 0 : 1));
  } catch (const std::exception& error) {
    print_error(std::string("cuhitch: ") + error.what() + "\n");
    return exit_failed;
  }
}

}  // namespace command
