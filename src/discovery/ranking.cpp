#include "discovery/ranking.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "discovery/library_name.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

bool is(const Finding& finding, Component component) {
  return finding.candidate.component == component;
}

int major_of(const Finding& finding) {
  return cuda_version_of(finding.candidate).major;
}

// A driver that someone named, or that the process holds already, is not second-guessed.
bool is_unasked_driver(const Finding& finding) {
  return row_of(finding.candidate.component).is_from_driver && finding.tier > Tier::given &&
         !finding.is_requested_compat;
}

// What makes a usable file lose to any that is free of it, wherever that one is.
struct Handicap {
  bool (*applies)(const Finding&, const Needs&);
  const char* reason;
};

// Heaviest first.
constexpr std::array<Handicap, 14> handicaps{{
    {[](const Finding& file, const Needs&) {
       return is_unasked_driver(file) && file.is_guest_driver;
     },
     "it would hide the driver that WSL or the board provides"},
    {[](const Finding& file, const Needs& needs) {
       return is_unasked_driver(file) && major_of(file) != 0 &&
              major_of(file) < needs.toolkit_major;
     },
     "it is too old for every toolkit here"},
    {[](const Finding& file, const Needs&) { return is_unasked_driver(file) && file.is_compat; },
     "it is a forward-compatibility driver, and the host's own comes first"},
    {[](const Finding& file, const Needs& needs) {
       return is_unasked_driver(file) && !file.release.empty() && !needs.kernel_release.empty() &&
              file.release != needs.kernel_release;
     },
     "its release differs from the kernel module's"},
    {[](const Finding& file, const Needs& needs) {
       return needs.driver.major != 0 && major_of(file) > needs.driver.major;
     },
     "the driver is too old to run it"},
    {[](const Finding& file, const Needs&) { return file.candidate.is_builtin(); },
     "NVIDIA's cudart comes first"},
    {[](const Finding& file, const Needs&) {
       return is(file, Component::nvrtc) && file.candidate.builtins_path.empty();
     },
     "its builtins library is not beside it"},
    {[](const Finding& file, const Needs&) {
       const Version version = file.candidate.version;
       return is(file, Component::nvrtc) && version >= Version{11, 0} && version < Version{11, 2};
     },
     "NVRTC 11.0 and 11.1 lack too much, and come last"},
    {[](const Finding& file, const Needs& needs) {
       return needs.wanted.minor >= 0 && row_of(file.candidate.component).is_core &&
              file.candidate.version == Version{11};
     },
     "its minor version cannot be known"},
    {[](const Finding& file, const Needs&) { return file.tier > Tier::process; },
     "the process has loaded another copy already"},
    {[](const Finding& file, const Needs&) { return file.is_for_other_board; },
     "it is built for another kind of Arm machine"},
    {[](const Finding& file, const Needs& needs) {
       return needs.runtime_major != 0 && major_of(file) != 0 &&
              major_of(file) != needs.runtime_major;
     },
     "its major version differs from the runtime's"},
    {[](const Finding& file, const Needs& needs) {
       return needs.runtime_major != 0 && major_of(file) == 0;
     },
     "it does not tell which CUDA it is for"},
    {[](const Finding& file, const Needs& needs) {
       const auto newest = needs.newest.find(major_of(file));
       return file.tier > Tier::given && newest != needs.newest.end() &&
              file.candidate.version < newest->second;
     },
     "it would hide a newer one from the libraries that need that"},
}};

using Marks = std::array<bool, handicaps.size()>;

// Empty if the file can be used. A version that is not known yet is checked again once it is.
std::string refusal(const Finding& finding, const Needs& needs) {
  if (finding.flaw) return finding.flaw.reason;
  if (is(finding, Component::runtime) && !needs.dangerous_driver.empty()) {
    return concat("it would crash or hang on the damaged driver ", needs.dangerous_driver);
  }
  if (needs.own_major != 0 && finding.candidate.is_builtin())
    return concat("NVIDIA's cudart ", needs.own_major, " is asked for");
  const Version own = finding.candidate.version;
  if (needs.own_major != 0 && own.major != 0 && own.major != needs.own_major) {
    return concat("it is version ", to_string(own), ", and ", needs.own_major, " is asked for");
  }
  const LibraryRow& row = row_of(finding.candidate.component);
  const Version version = cuda_version_of(finding.candidate);
  if (row.is_from_driver || version.major == 0) return {};
  // NVRTC can still compile for another machine, and the runtime explains itself.
  if (!row.is_core && finding.tier > Tier::process && needs.driver.major != 0 &&
      version.major > needs.driver.major) {
    return concat("it is for CUDA ", version.major, ", and the driver runs only ",
                  to_string(needs.driver));
  }
  if (version.major < oldest_major || version.major > newest_major) {
    return concat("CUDA ", version.major, " is not supported; this cuhitch knows ", oldest_major,
                  " to ", newest_major);
  }
  const Version wanted = needs.wanted;
  // The mirror adapts its libraries to any major, and whoever names a file or a version means it.
  const bool is_free = row.absent_library_code != 0 || finding.tier <= Tier::process ||
                       needs.own_major != 0 || wanted.major != 0;
  if (!is_free && needs.is_runtime_loaded && version.major != needs.runtime_major) {
    return concat("it is for CUDA ", version.major, ", and the runtime that is loaded is ",
                  needs.runtime_major, "; CUHITCH_CUDA_VERSION=", version.major, " would take it");
  }
  const bool minor_differs =
      row.is_core && wanted.minor >= 0 && version.minor >= 0 && wanted.minor != version.minor;
  if (finding.tier != Tier::pin && wanted.major != 0 &&
      (wanted.major != version.major || minor_differs)) {
    return concat("it is CUDA ", to_string(version),
                  ", and CUHITCH_CUDA_VERSION or the program asks for ", to_string(wanted));
  }
  return {};
}

// It has only some of cuDNN's engines.
bool is_jit_build(const Finding& finding) {
  return finding.candidate.path.find("cudnn_jit") != std::string::npos;
}

struct Entry {
  Finding* finding;
  std::string refusal;
  Marks marks;
};

auto sort_key(const Entry& entry) {
  const Finding& finding = *entry.finding;
  // Among drivers in one folder, the newest may be a leftover, while libcuda.so.1 is the live one.
  const bool is_from_driver = row_of(finding.candidate.component).is_from_driver;
  const Version version = is_from_driver ? Version{} : finding.candidate.version;
  const bool usable = entry.refusal.empty();
  return std::tuple(!usable, usable ? entry.marks : Marks{}, finding.place, is_jit_build(finding),
                    -version.major, -version.minor, std::string_view(finding.candidate.path));
}

std::string why_it_lost(const Entry& entry, const Entry& winner) {
  const auto [mark, unused] = std::ranges::mismatch(entry.marks, winner.marks);
  if (mark != entry.marks.end()) {
    return handicaps[static_cast<std::size_t>(mark - entry.marks.begin())].reason;
  }
  const Candidate& best = winner.finding->candidate;
  if (entry.finding->place != winner.finding->place) {
    return concat("an earlier place has one (", best.source, ")");
  }
  if (is_jit_build(*entry.finding) && !is_jit_build(*winner.finding))
    return "the same place has the whole of cuDNN";
  if (!row_of(best.component).is_from_driver && entry.finding->candidate.version != best.version) {
    return concat("the same place has a newer one (", to_string(best.version), ")");
  }
  return "the same place has one that is as good";
}

std::string why_it_won(const Finding& winner, std::size_t usable_count) {
  if (winner.tier == Tier::pin) return "it is pinned";
  if (winner.tier == Tier::process) return "the process has loaded it already";
  if (winner.tier == Tier::builtin) return "there is no cudart that the driver can run";
  if (usable_count == 1) return "it is the only usable one";
  return concat("it is the best of ", usable_count, " usable ones");
}

}  // namespace

std::vector<Verdict> rank(std::vector<Finding> findings, const Needs& needs) {
  std::vector<Entry> entries;
  entries.reserve(findings.size());
  std::size_t usable_count = 0;
  for (Finding& finding : findings) {
    Entry entry{&finding, refusal(finding, needs), {}};
    std::ranges::transform(handicaps, entry.marks.begin(),
                           [&](const Handicap& row) { return row.applies(finding, needs); });
    usable_count += entry.refusal.empty() && !finding.candidate.is_builtin() ? 1 : 0;
    entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, {}, sort_key);

  std::vector<Verdict> verdicts(entries.size());
  // From the last, since every reason reads the winner.
  for (std::size_t index = entries.size(); index-- > 0;) {
    Entry& entry = entries[index];
    Verdict& verdict = verdicts[index];
    verdict.usable = entry.refusal.empty();
    if (!verdict.usable) {
      verdict.reason = std::move(entry.refusal);
    } else {
      verdict.reason = index == 0 ? why_it_won(*entry.finding, usable_count)
                                  : why_it_lost(entry, entries.front());
    }
    verdict.finding = std::move(*entry.finding);
  }
  return verdicts;
}

}  // namespace hitch::discovery
