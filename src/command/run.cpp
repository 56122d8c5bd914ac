#include <array>

#include "output.hpp"
#include "start.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

constexpr std::array<Option, 3> run_options{{
    {"--print", "", "Run nothing, and print the setting for a shell. PROGRAM may be left out."},
    {"--dockerfile", "", "The same for a Dockerfile."},
    {"--links", "DIR", "Keep the links to the libraries there, and not in the cache."},
}};

// A shell and a Dockerfile read this alike.
std::string in_single_quotes(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

int run_program(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  const bool is_for_docker = arguments.has("--dockerfile");
  const bool prints = is_for_docker || arguments.has("--print");
  if (words.empty() && !prints) throw UsageError("missing PROGRAM");
  const std::optional<std::string> folder = arguments.value("--links");
  const std::string value = fetch_text([&](char* out, std::uint64_t capacity, std::uint64_t* size) {
    return cuhitch_search_make_links(words.empty() ? nullptr : words.front().c_str(),
                                     folder ? folder->c_str() : nullptr, out, capacity, size);
  });
  if (prints) {
    print((is_for_docker ? "ENV" : "export") + (" LD_LIBRARY_PATH=" + in_single_quotes(value)) +
          "\n");
    return 0;
  }
  const std::error_code error = become_program(words, value);
  print_error("cuhitch: cannot run " + words.front() + ": " + error.message() + "\n");
  // As a shell has it.
  return error == std::errc::no_such_file_or_directory ? 127 : 126;
}

}  // namespace

const Subcommand run{"run",
                     "-- PROGRAM ARGUMENT...",
                     "Run a program so that it finds NVIDIA's libraries wherever they are.",
                     run_options,
                     run_program,
                     true};

}  // namespace command
