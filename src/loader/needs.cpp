#include "loader/needs.hpp"

#include <algorithm>

#include "discovery/belonging.hpp"
#include "discovery/library_name.hpp"
#include "discovery/scanning.hpp"
#include "loader/explanation.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"

namespace hitch::loader {
namespace {

using discovery::Finding;
using discovery::Flaw;
using discovery::lower_case;
using discovery::Search;
using platform::file_name;

Flaw unmet(std::string reason) {
  return {Flaw::Kind::unsuitable, std::move(reason)};
}

bool is_same_file(const std::string& one, const std::string& other) {
  return platform::file_status(one).identity == platform::file_status(other).identity;
}

std::string held_already(const std::string& path, Component user) {
  return concat("the process holds ", path, " already; load ", row_of(user).title,
                " before whatever loads that, or remove that copy or bring it up to date");
}

}  // namespace

Search NeedsOpener::search_near(Component component, int number) const {
  discovery::Machine machine = surroundings_.machine;
  machine.loaded_libraries = platform::loaded_library_paths();
  discovery::Settings settings = surroundings_.settings;
  settings.near = discovery::installation_of(user_);
  settings.majors = {{component, number}};
  if (const int major = discovery::cuda_version_of(user_.candidate).major)
    settings.cuda_version = Version{major};
  discovery::Settled settled = surroundings_.settled;
  settled.takes_builtin = false;
  return discovery::search(component, machine, settings, settled);
}

bool NeedsOpener::is_its_own(const Finding& need) const {
  return std::ranges::any_of(discovery::installation_of(user_), [&](const std::string& folder) {
    return need.real_path.starts_with(folder) || need.candidate.path.starts_with(folder);
  });
}

const Finding* NeedsOpener::open_best(Search& search) {
  while (search.best() != nullptr) {
    Finding finding = *search.best();
    log_step(user_.candidate.component, "opening " + finding.candidate.path + " for it");
    if (const auto opened = open_finding(finding, surroundings_)) {
      opened_.insert(opened_.end(), opened->companions.begin(), opened->companions.end());
      opened_.push_back(opened->library);
      return &needs_.emplace_back(std::move(finding));
    }
    search.revise(finding);
  }
  return nullptr;
}

Flaw NeedsOpener::open_need(const std::string& name, Component component, int number) {
  Search search = search_near(component, number);
  if (const Finding* need = open_best(search)) {
    const Candidate& file = need->candidate;
    // pip lets a wheel of it lag behind the libraries that need it.
    if (component == Component::nvjitlink && is_its_own(*need)) {
      suspects_ += concat("; it may need a newer nvJitLink than ", file.path, ", as from ",
                          pip_command(search, "-U "));
    }
    if (is_its_own(*need)) return {};
    suspects_ += concat("; it needs the ", row_of(component).title, " of its own release, and ",
                        need->tier == discovery::Tier::process
                            ? held_already(file.path, user_.candidate.component)
                            : concat("the best here is ", file.path, "; install a newer one"));
    return {};
  }
  if (!search.pinned_by.empty())
    return unmet(concat("it needs ", name, ", and ", not_found(search).message()));
  // The system loader must not come upon a file that it would not survive.
  for (const discovery::Verdict& verdict : search.verdicts) {
    if (!verdict.finding.flaw || file_name(verdict.finding.candidate.path) != name) continue;
    return unmet(concat("it needs ", verdict.finding.candidate.path, ", and ", verdict.reason));
  }
  suspects_ += concat("; it needs ", name, ", which was not found. ", installation_advice(search));
  return {};
}

Flaw NeedsOpener::open_needs_of(const std::string& path) {
  const discovery::Machine& machine = surroundings_.machine;
  const discovery::LibraryFile file = discovery::inspect_library(path, machine);
  if (file.flaw && path != user_.candidate.path)
    return unmet(concat("it needs ", path, ", and ", file.flaw.reason));
  for (const std::string& name : file.needed) {
    const auto part = std::ranges::find(parts_, lower_case(name), [](const std::string& each) {
      return lower_case(file_name(each));
    });
    const auto row = discovery::parse_library_name(name, machine.system);
    // Earlier rows alone, so that made-up files cannot lead in a circle.
    const bool is_need = row && !row->is_builtins && row->component != Component::driver &&
                         row->component < user_.candidate.component;
    Flaw flaw;
    if (part != parts_.end()) flaw = open_part(*part);
    if (is_need && done_.insert(name).second)
      flaw = open_need(name, row->component, row->version.major);
    if (flaw) return flaw;
  }
  return {};
}

Flaw NeedsOpener::open_part(const std::string& path) {
  if (!done_.insert(path).second) return {};
  for (const std::string& held : platform::loaded_library_paths()) {
    if (lower_case(file_name(held)) == lower_case(file_name(path)) && !is_same_file(held, path)) {
      return unmet(concat("it needs its own ", file_name(path), ", and ",
                          held_already(held, user_.candidate.component)));
    }
  }
  // With no driver nothing will call it, and the rest can still tell its version.
  const std::vector<std::string> needed =
      discovery::inspect_library(path, surroundings_.machine).needed;
  if (surroundings_.settled.driver.major == 0 && std::ranges::count(needed, "libcuda.so.1") != 0)
    return {};
  if (Flaw flaw = open_needs_of(path)) return flaw;
  std::string reason;
  const auto library = platform::Library::open(path, reason);
  if (!library)
    return unmet(concat("the system cannot load its part ", path, ": ", reason, suspects_));
  opened_.push_back(*library);
  return {};
}

Flaw NeedsOpener::open_linked() {
  // Whoever loaded it has seen to those. Its parts may yet be opened from the wrong place.
  parts_ = discovery::parts_of(user_, surroundings_.machine);
  if (user_.tier != discovery::Tier::process) {
    if (Flaw flaw = open_needs_of(user_.candidate.path)) return flaw;
  }
  for (const std::string& part : parts_) {
    if (Flaw flaw = open_part(part)) return flaw;
  }
  return {};
}

Flaw NeedsOpener::open_the_rest() {
  const Candidate& user = user_.candidate;
  for (const Finding& need : needs_) {
    const Candidate& file = need.candidate;
    if (discovery::are_shipped_together(user.component, file.component) &&
        user.version != file.version) {
      return unmet(concat("it is ", to_string(user.version), ", and its ",
                          row_of(file.component).title, " would be ", to_string(file.version),
                          suspects_));
    }
  }
  const int major = discovery::cuda_version_of(user).major;
  for (const auto& [component, needed] : library_needs) {
    if (component != user.component || major == 0) continue;
    Search search = search_near(needed, 0);
    const Finding* best = search.best();
    if (best != nullptr && discovery::cuda_version_of(best->candidate).major == major)
      open_best(search);
  }
  return {};
}

}  // namespace hitch::loader
