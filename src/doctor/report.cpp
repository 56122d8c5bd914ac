#include "doctor/report.hpp"

#include <cuhitch/report.h>

#include <set>

namespace hitch::doctor {
namespace {

using Outcome = Check::Outcome;

std::vector<std::string> distinct_notes(const Examination& found) {
  std::vector<std::string> notes;
  std::set<std::string_view> seen;
  for (const Library& library : found.libraries) {
    for (const std::string& note : library.search.notes) {
      if (seen.insert(note).second) notes.push_back(note);
    }
  }
  return notes;
}

std::vector<std::string_view> unmet_requirements(const Examination& found, std::uint32_t flags) {
  std::vector<std::string_view> unmet;
  const auto require = [&](std::uint32_t flag, std::string_view name, bool works) {
    if ((flags & flag) != 0 && !works) unmet.push_back(name);
  };
  require(CUHITCH_REPORT_REQUIRE_GPU, "gpu",
          found.start.outcome == Outcome::passed && found.launch.outcome != Outcome::failed);
  require(CUHITCH_REPORT_REQUIRE_RUNTIME, "runtime",
          found.runtime().loaded && !is_too_new_for_driver(found.runtime(), found));
  require(CUHITCH_REPORT_REQUIRE_NVRTC, "nvrtc", found.compile.outcome == Outcome::passed);
  for (const Library& library : found.libraries) {
    if (library.is_required && !library.loaded)
      unmet.emplace_back(row_of(library.search.component).name);
  }
  return unmet;
}

}  // namespace

Report conclude(Examination found, std::uint32_t flags) {
  Report report;
  report.problems = diagnose(found);
  report.notes = distinct_notes(found);
  report.unmet = unmet_requirements(found, flags);
  report.passed = report.unmet.empty() && found.compile.outcome != Outcome::failed &&
                  found.launch.outcome != Outcome::failed;
  report.found = std::move(found);
  return report;
}

}  // namespace hitch::doctor
