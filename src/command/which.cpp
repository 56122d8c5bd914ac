#include "output.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

int run_which(const Arguments& arguments) {
  std::int32_t library = 0;
  check_usage(cuhitch_library_lookup(arguments.operands.front().c_str(), &library));
  check(cuhitch_library_load(library));
  cuhitch_library_info info{};
  info.struct_size = sizeof info;
  check(cuhitch_library_get_info(library, &info));
  print(std::string(info.path) + "\n");
  return 0;
}

}  // namespace

const Subcommand which{
    "which", "NAME", "Load a library, such as cublas, and print its path.", {}, run_which};

}  // namespace command
