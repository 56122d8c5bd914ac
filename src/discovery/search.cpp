#include "discovery/search.hpp"

#include <algorithm>

#include "discovery/scanning.hpp"
#include "discovery/survey.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

Version wanted_version(const Machine& machine, const Settings& settings, Notes& notes) {
  if (settings.cuda_version) return *settings.cuda_version;
  const std::string value = machine.variable("CUHITCH_CUDA_VERSION");
  if (const auto version = parse_version(value)) return *version;
  if (!unwrapped(value).empty()) {
    notes.push_back(concat("CUHITCH_CUDA_VERSION is \"", value,
                           "\", which is not a version such as 12 or 12.4; it was ignored"));
  }
  return {};
}

int oldest_toolkit_major(const Machine& machine, const Settings& settings) {
  int oldest = 0;
  for (const Component component : {Component::runtime, Component::nvrtc}) {
    for (const Verdict& verdict : search(component, machine, settings, {}).verdicts) {
      const int major = verdict.finding.candidate.version.major;
      if (verdict.usable && major != 0 && (oldest == 0 || major < oldest)) oldest = major;
    }
  }
  return oldest;
}

// The others follow the runtime that would be loaded, so the order of first use does not matter.
int runtime_major(const Machine& machine, const Settings& settings, const Settled& settled) {
  if (settled.runtime.major != 0) return settled.runtime.major;
  const Search runtime = search(Component::runtime, machine, settings, settled);
  const Finding* best = runtime.best();
  if (best == nullptr || best->candidate.is_builtin()) return settled.other_major;
  return best->candidate.version.major;
}

// The built-in runtime is as new as the driver, and is nothing without one.
Survey survey_with_builtin(const Machine& machine, const Settings& settings, Version driver) {
  Finding builtin;
  builtin.candidate = {Component::runtime, std::string(builtin_path), "cuhitch's own", driver, {}};
  builtin.tier = Tier::builtin;
  if (driver.major < oldest_major)
    builtin.flaw = {Flaw::Kind::unsuitable,
                    concat("it needs a driver for CUDA ", oldest_major, " or newer")};
  const Pin pin = pin_of(Component::runtime, machine, settings);
  if (means_builtin(Component::runtime, pin.value)) {
    builtin.candidate.source = pin.source;
    builtin.tier = Tier::pin;
    return {{std::move(builtin)}, {}, pin.source};
  }
  Survey found = survey(Component::runtime, machine, settings);
  if (pin.value.empty() && !builtin.flaw) found.findings.push_back(std::move(builtin));
  return found;
}

}  // namespace

Search search(Component component, const Machine& machine, const Settings& settings,
              const Settled& settled) {
  Survey found = component == Component::runtime && settled.takes_builtin
                     ? survey_with_builtin(machine, settings, settled.driver)
                     : survey(component, machine, settings);
  Needs needs;
  const bool has_choice = found.findings.size() > 1;
  if (const auto own = settings.majors.find(component); own != settings.majors.end())
    needs.own_major = own->second;
  if (row_of(component).is_from_driver) {
    needs.kernel_release = kernel_module_release(machine);
    if (has_choice && std::ranges::any_of(found.findings, &Finding::is_compat) &&
        supports_compat_driver(machine).value_or(false)) {
      needs.toolkit_major = oldest_toolkit_major(machine, settings);
    }
  } else {
    needs.wanted = wanted_version(machine, settings, found.notes);
    needs.driver = settled.driver;
    needs.dangerous_driver = settled.dangerous_driver;
    needs.is_runtime_loaded = settled.runtime.major != 0;
    // With no file at all, the advice names the package for that major.
    if (component != Component::runtime &&
        (found.findings.size() != 1 || needs.is_runtime_loaded)) {
      needs.runtime_major = runtime_major(machine, settings, settled);
    }
  }
  // The system loader gives all who need it the first that was loaded, and a newer serves them all.
  for (const Finding& file : found.findings) {
    if (component != Component::nvjitlink || file.flaw) continue;
    Version& newest = needs.newest[file.candidate.version.major];
    newest = std::max(newest, file.candidate.version);
  }
  return {component,
          needs,
          rank(std::move(found.findings), needs),
          std::move(found.notes),
          std::move(found.pinned_by),
          !settings.python_paths.empty()};
}

const Finding* Search::best() const {
  return !verdicts.empty() && verdicts.front().usable ? &verdicts.front().finding : nullptr;
}

bool Search::pins_builtin() const {
  return !pinned_by.empty() && !verdicts.empty() && verdicts.front().finding.candidate.is_builtin();
}

std::string Search::dangerous_driver() const {
  if (best() != nullptr) return {};
  for (const Verdict& verdict : verdicts) {
    const Finding& file = verdict.finding;
    if (file.flaw.kind == Flaw::Kind::dangerous && file.is_on_loader_path) {
      return file.candidate.path;
    }
  }
  return {};
}

void Search::revise(const Finding& finding) {
  std::vector<Finding> findings;
  findings.reserve(verdicts.size());
  for (const Verdict& verdict : verdicts) {
    const bool is_revised = verdict.finding.candidate.path == finding.candidate.path;
    findings.push_back(is_revised ? finding : verdict.finding);
  }
  verdicts = rank(std::move(findings), needs);
}

}  // namespace hitch::discovery
