// The doctor's report, and its two forms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "doctor/examination.hpp"
#include "doctor/problems.hpp"

namespace hitch::doctor {

struct Report {
  Examination found;
  std::vector<Problem> problems;
  // Each once, although every search makes its own.
  std::vector<std::string> notes;
  // What was required and does not work: "gpu", or a library's name.
  std::vector<std::string_view> unmet;
  bool passed = false;
};

// `flags` are CUHITCH_REPORT_ flags.
Report conclude(Examination found, std::uint32_t flags);

// Both are valid UTF-8, whatever bytes the paths hold.
std::string to_json(const Report& report);
std::string to_text(const Report& report);

inline bool is_chosen(const discovery::Verdict& verdict, const Library& library) {
  const discovery::Finding* used = library.in_use();
  return used != nullptr && used->candidate.path == verdict.finding.candidate.path;
}

}  // namespace hitch::doctor
