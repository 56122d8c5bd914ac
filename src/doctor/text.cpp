#include "status/text.hpp"

#include <cuhitch/library.h>

#include <algorithm>

#include "doctor/report.hpp"

namespace hitch::doctor {
namespace {

using Outcome = Check::Outcome;

constexpr std::size_t label_width = 11;
constexpr std::size_t state_width = 9;
constexpr std::size_t line_width = 100;

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(text.size() + 1, width), ' ');
  return text;
}

// Breaks prose between words, under its own start.
std::string wrapped(const std::string& head, std::string_view prose) {
  const std::size_t room = line_width - head.size();
  const std::string clean = printable(prose);
  std::string_view rest = clean;
  std::string text = head;
  while (rest.size() > room) {
    const std::size_t fitting = rest.rfind(' ', room);
    const std::size_t end = fitting != std::string_view::npos ? fitting : rest.find(' ');
    if (end == std::string_view::npos) break;
    text.append(rest.substr(0, end)).append("\n").append(head.size(), ' ');
    rest.remove_prefix(end + 1);
  }
  return text.append(rest) + "\n";
}

std::string columns(std::string label, std::string state) {
  return padded(std::move(label), label_width) + padded(std::move(state), state_width);
}

std::string paragraph(std::string label, std::string_view prose) {
  return wrapped(padded(std::move(label), label_width), prose);
}

std::string file_row(std::string label, const Candidate& candidate) {
  return columns(std::move(label),
                 candidate.version != Version{} ? to_string(candidate.version) : "") +
         printable(concat(candidate.path, "  (", candidate.source, ")")) + "\n";
}

// A library that the doctor does not load shows the file that would be, and nothing if it has none.
std::string library_section(const Library& library) {
  const LibraryRow& row = row_of(library.search.component);
  if (!row.is_core && !library.is_required && library.search.verdicts.empty()) return {};
  const discovery::Finding* shown = library.in_use();
  std::string text = shown != nullptr ? file_row(row.label, shown->candidate)
                                      : padded(row.label, label_width) + "none\n";
  for (const discovery::Verdict& verdict : library.search.verdicts) {
    const Candidate& candidate = verdict.finding.candidate;
    if (shown != nullptr && (candidate.path == shown->candidate.path || candidate.is_builtin()))
      continue;
    text += file_row("  not used", candidate);
    text += wrapped(columns("", ""), "because " + verdict.reason);
  }
  return text;
}

std::string header_rows(const Examination& found) {
  if (!found.nvrtc().loaded) return {};
  const Version nvrtc = found.nvrtc().loaded->candidate.version;
  std::string text;
  for (std::size_t index = 0; index < found.includes.size(); ++index) {
    text += columns(index == 0 ? "Headers" : "", discovery::header_set_rows[index].name);
    if (const auto& set = found.headers.sets[index]) {
      text +=
          printable(concat(set->folder, "  (", to_string(set->release), ", ", set->reason, ")"));
    } else if (found.includes[index].outcome == Outcome::passed) {
      text += "bundled with NVRTC, or with another one";
    } else {
      text += "none  (" + discovery::command_to_install(1U << index, nvrtc) + ")";
    }
    text += "\n";
  }
  return text;
}

std::string device_rows(const std::vector<cuhitch_device_info>& devices) {
  std::string text;
  for (const cuhitch_device_info& device : devices) {
    text += wrapped(columns(concat("Device ", device.index), concat("sm_", capability_of(device))),
                    concat(device.name, ", ", device.total_memory >> 20U, " MiB"));
  }
  return text;
}

std::string check_row(const char* label, const Check& check) {
  return wrapped(columns(label, check.outcome_name()), check.detail);
}

const char* state_of_things(const Examination& found) {
  const bool compiles = found.compile.outcome == Outcome::passed;
  if (found.launch.outcome == Outcome::passed)
    return "CUDA works: a kernel compiled and ran right.";
  if (found.launch.outcome == Outcome::failed) return "CUDA is installed, but cannot run kernels.";
  if (found.start.outcome == Outcome::passed)
    return "There is a GPU, but kernels cannot be compiled.";
  if (found.driver().loaded && found.start.outcome == Outcome::skipped) {
    return compiles ? "Kernels compile; running one was not tried."
                    : "Kernels cannot be compiled; running one was not tried.";
  }
  return compiles ? "Kernels compile here, but cannot run."
                  : "Kernels can neither be compiled nor run here.";
}

std::string verdict_rows(const Report& report) {
  std::string verdict = state_of_things(report.found);
  for (const std::string_view part : report.unmet) {
    verdict += concat(" The requirement \"", part, "\" is not met.");
  }
  return paragraph("Verdict", verdict) +
         paragraph("Next step", report.problems.empty() ? "None." : report.problems.front().advice);
}

// The most pressing comes last, next to its advice as the next step.
std::string problem_rows(const Report& report) {
  std::string text;
  for (const std::string& note : report.notes) text += paragraph("Note", note);
  for (std::size_t index = report.problems.size(); index-- > 0;) {
    const Problem& problem = report.problems[index];
    text += paragraph("Problem", concat("[", problem.code, "] ", problem.message));
    if (index != 0) text += paragraph("", problem.advice);
  }
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::string to_text(const Report& report) {
  const Examination& found = report.found;
  std::string libraries;
  for (const Library& library : found.libraries) libraries += library_section(library);
  return concat("cuhitch ", cuhitch_version(), "\n\n", libraries, header_rows(found),
                device_rows(found.devices), check_row("Compile", found.compile),
                check_row("Launch", found.launch), "\n", problem_rows(report),
                verdict_rows(report));
}

}  // namespace hitch::doctor
