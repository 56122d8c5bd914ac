#include "output.hpp"

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <system_error>

#include "arguments.hpp"

namespace command {

void check(cuhitch_status status) {
  if (status != CUHITCH_OK) throw std::runtime_error(cuhitch_last_error());
}

void check_usage(cuhitch_status status) {
  const std::string error = cuhitch_last_error();
  if (status == CUHITCH_ERROR_INVALID_ARGUMENT)
    throw UsageError(error.substr(error.find(": ") + 2));
  check(status);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void print_error(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace command
