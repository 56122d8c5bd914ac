#include <array>

#include "output.hpp"
#include "subcommands.hpp"
#include "toolkit/root.hpp"

namespace command {
namespace {

constexpr std::array toolkit_options{
    Option{"--from", "TOOLKIT", "Take nvcc, the headers and the libraries' names from this one."},
    Option{"--add", "FOLDER", "Add a library from elsewhere, such as cuDNN; may be repeated."},
    Option{"--cuda", "X.Y", "Without --from: the release that the source is written for."},
};

int run_toolkit([[maybe_unused]] const Arguments& arguments) {
#ifdef _WIN32
  throw std::runtime_error("toolkit is not offered on Windows; link the mirror there");
#else
  try {
    print(hitch::toolkit::make_root({arguments.operands.front(), arguments.value("--from"),
                                     arguments.value("--cuda"), arguments.values("--add")}));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  return 0;
#endif
}

}  // namespace

const Subcommand toolkit{"toolkit", "DIR",
                         "Make a CUDA toolkit root whose programs start with no CUDA.",
                         toolkit_options, run_toolkit};

}  // namespace command
