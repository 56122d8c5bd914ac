#include "loader/explanation.hpp"

#include <algorithm>

#include "discovery/library_name.hpp"
#include "status/log.hpp"

namespace hitch::loader {
namespace {

using discovery::Search;
using discovery::Verdict;

Failure bad_pin(const Search& search) {
  const char* title = row_of(search.component).title;
  if (search.verdicts.empty()) {
    return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, "no ", title, " is loaded, because ",
                search.pinned_by, " says \"none\"; remove that setting to search for one");
  }
  const Verdict& verdict = search.verdicts.front();
  return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, search.pinned_by, " names ",
              verdict.finding.candidate.path, ", which cannot be used as ", title, ": ",
              verdict.reason, "; correct that setting, or remove it to search for another");
}

// The CUDA major for which a package would be taken here.
int major_to_install(const Search& search) {
  const discovery::Needs& needs = search.needs;
  const int by_number = discovery::cuda_major_by_number(search.component, needs.own_major);
  const int most = needs.driver.major != 0 ? needs.driver.major : newest_major;
  for (const int major : {needs.own_major != 0 ? by_number : 0, needs.wanted.major}) {
    if (major != 0) return major;
  }
  // The wheels of 12 run on every later driver, and serve the most GPUs.
  return std::min(needs.runtime_major != 0 ? needs.runtime_major : 12, most);
}

}  // namespace

std::string pip_command(const Search& search, std::string_view options) {
  const std::string package = package_of(row_of(search.component), major_to_install(search));
  const int own = search.needs.own_major;
  return concat("\"pip install ", options,
                own != 0 ? concat("'", package, "==", own, ".*'") : package, "\"");
}

const char* after_pip(const Search& search) {
  return search.has_python_path
             ? ""
             : " After pip, put the Location that \"pip show\" gives in CUHITCH_PATH.";
}

Failure not_found(const Search& search) {
  constexpr std::size_t most_listed = 8;
  if (!search.pinned_by.empty() && !search.pins_builtin()) return bad_pin(search);
  const int major = search.needs.own_major;
  std::string message =
      concat("no ", search.verdicts.empty() ? "" : "usable ", row_of(search.component).title,
             major != 0 ? concat(" ", major) : "", " was found");
  for (std::size_t index = 0; index < search.verdicts.size() && index < most_listed; ++index) {
    const Verdict& verdict = search.verdicts[index];
    message += concat("; passed over ", verdict.finding.candidate.path, " (", verdict.reason, ")");
  }
  if (search.verdicts.size() > most_listed) {
    message += concat("; and ", search.verdicts.size() - most_listed, " more");
  }
  for (std::size_t index = 0; index < search.notes.size() && index < most_listed; ++index) {
    message += concat("; ", search.notes[index]);
  }
  return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, message, ". ", installation_advice(search),
              " \"cuhitch doctor\", \"python -m cuhitch\" or Ruby's Cuhitch.report tells more.");
}

std::string installation_advice(const Search& search) {
  if (search.needs.wanted.major != 0 && row_of(search.component).is_core) {
    return concat("Install CUDA ", to_string(search.needs.wanted),
                  " and set CUDA_HOME to it, or change or unset CUHITCH_CUDA_VERSION.");
  }
  if (search.component == Component::runtime && search.needs.driver.major < oldest_major) {
    return concat("Most cuda* calls need only a driver. ", row_of(Component::driver).advice,
                  " For the rest: ", row_of(Component::runtime).advice, after_pip(search));
  }
  const LibraryRow& row = row_of(search.component);
  std::string advice = row.advice;
  if (*row.package != '\0') {
    // Plain pip would find a damaged copy, or one with outdated needs, to be installed already.
    const bool is_flawed = std::ranges::any_of(search.verdicts, [](const Verdict& verdict) {
      return static_cast<bool>(verdict.finding.flaw);
    });
    advice.insert(advice.size() - 1,
                  ", or run " + pip_command(search, is_flawed ? "-U --force-reinstall " : ""));
  } else if (search.needs.driver.major == 11) {
    advice += " This driver needs CUDA 11, so take cu11.";
  }
  return advice.find("pip install") != std::string::npos ? advice + after_pip(search) : advice;
}

std::string advice_beside_builtin(const Search& search) {
  if (search.pins_builtin())
    return concat(search.pinned_by, " says \"builtin\"; remove that setting to search for cudart.");
  if (search.verdicts.size() < 2) return installation_advice(search);
  const Verdict& next = search.verdicts[1];
  return concat("Passed over ", next.finding.candidate.path, " (", next.reason, "). ",
                installation_advice(search));
}

void log_step(Component component, std::string_view step) {
  if (is_logging(CUHITCH_LOG_SEARCH)) {
    log_line(concat(row_of(component).name, ": ", printable(step)));
  }
}

void log_verdicts(const Search& search) {
  if (!is_logging(CUHITCH_LOG_SEARCH)) return;
  for (const Verdict& verdict : search.verdicts) {
    const Candidate& candidate = verdict.finding.candidate;
    const bool is_chosen = &verdict.finding == search.best();
    log_step(search.component, concat(is_chosen ? "chose " : "passed over ", candidate.path, " (",
                                      candidate.source, "): ", verdict.reason));
  }
}

}  // namespace hitch::loader
