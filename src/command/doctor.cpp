#include <algorithm>
#include <array>

#include "output.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

constexpr std::array<Option, 2> doctor_options{{
    {"--json", "", "Print the report as JSON."},
    {"--require", "PART", "Exit with 1 unless gpu, runtime or nvrtc works. May be repeated."},
}};

struct Part {
  std::string_view name;
  std::uint32_t flag;
};

constexpr std::array<Part, 3> parts{{
    {"gpu", CUHITCH_REPORT_REQUIRE_GPU},
    {"runtime", CUHITCH_REPORT_REQUIRE_RUNTIME},
    {"nvrtc", CUHITCH_REPORT_REQUIRE_NVRTC},
}};

std::uint32_t required_flags(const Arguments& arguments) {
  std::uint32_t flags = 0;
  for (const std::string& name : arguments.values("--require")) {
    const auto* part = std::ranges::find(parts, name, &Part::name);
    if (part == parts.end()) {
      throw UsageError("'--require' takes gpu, runtime or nvrtc, not '" + name + "'");
    }
    flags |= part->flag;
  }
  return flags;
}

int run_doctor(const Arguments& arguments) {
  cuhitch_report report = 0;
  check(cuhitch_report_create(required_flags(arguments), &report));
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
