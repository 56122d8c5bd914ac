#include "loader/opening.hpp"

#include "discovery/companions.hpp"
#include "loader/needs.hpp"
#include "loader/version.hpp"
#include "status/text.hpp"

namespace hitch::loader {
namespace {

using discovery::Finding;
using discovery::Flaw;
using platform::Library;

void prepare_nvrtc(Opened& opened, Finding& finding, Version expected,
                   const discovery::Machine& machine) {
  Candidate& candidate = finding.candidate;
  if (candidate.version != expected) find_companions(finding, machine);
  if (finding.flaw || candidate.builtins_path.empty()) return;
  std::string reason;
  if (const auto builtins = Library::open(candidate.builtins_path, reason)) {
    opened.companions.push_back(*builtins);
  } else {
    finding.flaw = {Flaw::Kind::builtins, "the system cannot load its builtins: " + reason};
  }
}

// Without its own compilers a driver still runs cubins, so a failure here is no flaw.
void open_driver_compilers(Opened& opened, const Finding& driver,
                           const discovery::Machine& machine) {
  for (const std::string& path : discovery::driver_compilers(driver, machine)) {
    std::string reason;
    if (const auto library = Library::open(path, reason)) opened.companions.push_back(*library);
  }
}

}  // namespace

void Opened::close() {
  for (Library& companion : companions) companion.close();
  library.close();
}

std::optional<Opened> open_finding(Finding& finding, const Surroundings& surroundings) {
  Candidate& candidate = finding.candidate;
  if (candidate.is_builtin()) return Opened{};
  std::vector<Library> needed;
  NeedsOpener needs(finding, surroundings, needed);
  if (!row_of(candidate.component).is_core) finding.flaw = needs.open_linked();
  std::string reason;
  const auto library = finding.flaw ? std::nullopt : Library::open(candidate.path, reason);
  if (!library) {
    if (!finding.flaw)
      finding.flaw = {Flaw::Kind::broken,
                      concat("the system cannot load it: ", reason, needs.suspects())};
    for (Library& each : needed) each.close();
    return std::nullopt;
  }
  const Version expected = candidate.version;
  finding.flaw = ask_version(*library, candidate, surroundings.settled.driver);
  if (!finding.flaw) finding.flaw = needs.open_the_rest();
  Opened opened{*library, std::move(needed)};
  if (!finding.flaw && candidate.component == Component::nvrtc)
    prepare_nvrtc(opened, finding, expected, surroundings.machine);
  if (!finding.flaw && finding.needs_own_compilers)
    open_driver_compilers(opened, finding, surroundings.machine);
  if (!finding.flaw) return opened;
  opened.close();
  return std::nullopt;
}

}  // namespace hitch::loader
