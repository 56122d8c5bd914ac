#include <array>

#include "output.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

constexpr std::array<Option, 2> doctor_options{{
    {"--json", "", "Print the report as JSON."},
    {"--require", "PART",
     "Exit with 1 unless gpu, or a library such as nvrtc or cudnn, works. May be repeated."},
}};

int run_doctor(const Arguments& arguments) {
  std::string parts;
  for (const std::string& part : arguments.values("--require")) {
    if (part.empty()) throw UsageError("'--require' needs a value");
    parts += (parts.empty() ? "" : ",") + part;
  }
  cuhitch_report report = 0;
  check_usage(cuhitch_report_create_requiring(0, parts.c_str(), &report));
  const auto get = arguments.has("--json") ? cuhitch_report_get_json : cuhitch_report_get_text;
  print(fetch_text([&](char* out, std::uint64_t capacity, std::uint64_t* size) {
    return get(report, out, capacity, size);
  }));
  std::int32_t passed = 0;
  check(cuhitch_report_get_passed(report, &passed));
  check(cuhitch_report_destroy(report));
  return passed != 0 ? 0 : 1;
}

}  // namespace

const Subcommand doctor{"doctor", "", "Find CUDA, compile a kernel, and run it if there is a GPU.",
                        doctor_options, run_doctor};

}  // namespace command
