#include "doctor/problems.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "compiler/target.hpp"
#include "discovery/library_name.hpp"
#include "loader/explanation.hpp"
#include "status/codes.hpp"

namespace hitch::doctor {
namespace {

using discovery::Finding;
using discovery::Flaw;
using discovery::Verdict;
using loader::installation_advice;
using Outcome = Check::Outcome;
using Problems = std::vector<Problem>;

// A code is frozen once it is released.
constexpr auto kinds = std::to_array<ProblemKind>({
    {"bad-pin", "Correct that setting, or remove it to let cuhitch search."},
    {"forked", "Fork before the first use of a GPU, or start workers with spawn or exec."},
    {"missing-builtins",
     "Reinstall NVRTC, or put the nvrtc-builtins library of the same release beside it."},
    {"compile-failed", "Reinstall NVRTC, or point CUHITCH_NVRTC at another one."},
    {"stub-driver",
     "Install NVIDIA's driver, and take the stub out of LD_LIBRARY_PATH, CUHITCH_DRIVER and the "
     "program's run path."},
    {"no-driver", row_of(Component::driver).advice},
    {"compat-refused",
     "Use the host's own driver: take the compat folder out of CUHITCH_DRIVER, CUHITCH_PATH and "
     "LD_LIBRARY_PATH."},
    {"driver-mismatch",
     "Reboot, so that the new kernel module is loaded. If that does not help, reinstall the "
     "driver."},
    {"devices-hidden", "Unset CUDA_VISIBLE_DEVICES, or set it to a device that nvidia-smi lists."},
    {"no-device",
     "Check that nvidia-smi lists a GPU; start a container with --gpus all, or ask the scheduler "
     "for one."},
    {"init-failed",
     "Check that nvidia-smi works, and read the kernel's log (dmesg) for NVRM lines."},
    {"driver-too-old", "Update the driver, or install a CUDA toolkit that is no newer than it."},
    {"no-library", "Install it, or name its file in its CUHITCH_ variable."},
    {"no-nvrtc", row_of(Component::nvrtc).advice},
    {"gpu-too-old",
     "Install an NVRTC that still knows it: CUDA 12 from sm_50, CUDA 11 from sm_35."},
    {"launch-failed", "Check with nvidia-smi that the GPU is healthy and has free memory."},
    {"gpu-too-new", "Install a newer NVRTC, such as with \"pip install -U nvidia-cuda-nvrtc\"."},
    {"missing-headers",
     "If your kernels include them, install the headers of NVRTC's release: the toolkit's "
     "development package, or the runtime and CCCL wheels."},
    {"mixed-set",
     "Install each library for the same CUDA major, or choose the major with "
     "CUHITCH_CUDA_VERSION."},
    {"no-runtime", row_of(Component::runtime).advice},
});

constexpr std::size_t index_of(std::string_view code) {
  return static_cast<std::size_t>(std::ranges::find(kinds, code, &ProblemKind::code) -
                                  kinds.begin());
}

// Checks at compile time that a code is in the table.
struct Code {
  consteval Code(const char* name)  // NOLINT(*-explicit-constructor,*-explicit-conversions)
      : kind(kinds.at(index_of(name))) {}

  ProblemKind kind;
};

template <class... Parts>
Problem problem(Code code, const Parts&... message) {
  return {code.kind.code, concat(message...), std::string(code.kind.advice)};
}

bool is_driver_code(const Check& check, CUresult code) {
  return check.status == make_status(CUHITCH_DOMAIN_DRIVER, code);
}

const Verdict* first_with_flaw(const Library& library, Flaw::Kind kind) {
  const auto& verdicts = library.search.verdicts;
  const auto found = std::ranges::find_if(
      verdicts, [&](const Verdict& verdict) { return verdict.finding.flaw.kind == kind; });
  return found != verdicts.end() ? &*found : nullptr;
}

Problem absent(Code code, const Library& library) {
  const discovery::Search& search = library.search;
  const char* title = row_of(search.component).title;
  if (search.pinned_by.empty() || search.pins_builtin()) {
    Problem none =
        problem(code, "No ", search.verdicts.empty() ? "" : "usable ", title, " was found.");
    none.advice = installation_advice(search);
    return none;
  }
  if (search.verdicts.empty()) {
    Problem off =
        problem(code, "No ", title, " is loaded, because ", search.pinned_by, " says \"none\".");
    off.advice = concat("Remove that setting (", search.pinned_by, ") to let cuhitch search.");
    return off;
  }
  const Verdict& verdict = search.verdicts.front();
  return problem("bad-pin", search.pinned_by, " names ", verdict.finding.candidate.path,
                 ", which cannot be used: ", verdict.reason, ".");
}

void diagnose_driver(const Library& driver, Problems& problems) {
  const Verdict* stub = first_with_flaw(driver, Flaw::Kind::stub);
  if (stub != nullptr && !driver.loaded) {
    problems.push_back(problem("stub-driver", "The only driver found is a stub, ",
                               stub->finding.candidate.path, "."));
  } else if (stub != nullptr && stub->finding.tier == discovery::Tier::process) {
    problems.push_back(problem("stub-driver", "The process has loaded a stub, ",
                               stub->finding.candidate.path,
                               ", which the CUDA runtime takes for the driver."));
  } else if (!driver.loaded) {
    problems.push_back(absent("no-driver", driver));
  }
}

std::optional<Problem> mismatch(const Examination& found) {
  const Finding& driver = *found.driver().loaded;
  const std::string& kernel = found.driver().search.needs.kernel_release;
  const bool is_refused = is_driver_code(found.start, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  // An upgraded library takes itself for a compat driver on the old module, and may say so.
  if (!driver.is_compat && !kernel.empty() && !driver.release.empty() && kernel != driver.release) {
    return problem("driver-mismatch", "The driver library is release ", driver.release,
                   ", but the loaded kernel module is ", kernel, ".");
  }
  if (is_driver_code(found.start, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE) ||
      (is_refused && driver.is_compat)) {
    return problem("compat-refused", "The forward-compatibility driver ", driver.candidate.path,
                   is_refused ? " does not fit the kernel module." : " does not support this GPU.");
  }
  if (!is_refused) return std::nullopt;
  return problem("driver-mismatch", "The driver library, ", driver.candidate.path,
                 ", does not match the loaded kernel module", kernel.empty() ? "" : ", ", kernel,
                 ".");
}

// A list that starts with device 0 cannot hide every device.
bool could_hide_all(const std::optional<std::string>& visible) {
  return visible && *visible != "0" && !visible->starts_with("0,");
}

void diagnose_start(const Examination& found, Problems& problems) {
  const Check& start = found.start;
  if (!found.driver().loaded || start.outcome == Outcome::passed) return;
  const bool list_is_wrong = is_driver_code(start, CUDA_ERROR_INVALID_DEVICE);
  if (start.status == CUHITCH_ERROR_FORKED) {
    problems.push_back(problem("forked", "This process was forked after CUDA was initialised."));
  } else if (auto differs = mismatch(found)) {
    problems.push_back(std::move(*differs));
  } else if (found_no_device(start) &&
             (could_hide_all(found.visible_devices) || (list_is_wrong && found.visible_devices))) {
    problems.push_back(problem("devices-hidden", "CUDA_VISIBLE_DEVICES is \"",
                               *found.visible_devices, "\", which leaves no device visible."));
  } else if (found_no_device(start)) {
    problems.push_back(problem("no-device", "The driver is installed, but finds no GPU."));
  } else if (start.outcome == Outcome::failed) {
    problems.push_back(problem("init-failed", "CUDA did not start: ", start.detail));
  }
}

void diagnose_driver_age(const Examination& found, Problems& problems) {
  std::string newer;
  for (const Library* library : {&found.runtime(), &found.nvrtc()}) {
    if (!is_too_new_for_driver(*library, found)) continue;
    newer += concat(newer.empty() ? "" : " and ", row_of(library->search.component).title, " ",
                    to_string(library->loaded->candidate.version));
  }
  if (!found.driver().loaded) return;
  const Version driver = found.driver().loaded->candidate.version;
  if (newer.empty() && driver.major < oldest_major) newer = "cuhitch";
  if (newer.empty() && is_driver_code(found.launch, CUDA_ERROR_UNSUPPORTED_PTX_VERSION)) {
    newer = "the PTX that NVRTC makes";
  }
  if (newer.empty()) return;
  problems.push_back(problem("driver-too-old", "The driver supports CUDA up to ", to_string(driver),
                             ", which is too old for ", newer, "."));
}

void diagnose_reach(const Examination& found, Problems& problems) {
  std::vector<Candidate> choices;
  for (const Verdict& verdict : found.nvrtc().search.verdicts) {
    if (verdict.usable) choices.push_back(verdict.finding.candidate);
  }
  std::set<int> seen;
  for (const cuhitch_device_info& device : found.devices) {
    const int capability = capability_of(device);
    if (!seen.insert(capability).second) continue;
    const auto target =
        compiler::choose_for_device(capability, found.driver().loaded->candidate.version, choices);
    const std::string gpu = concat("Device ", device.index, " (sm_", capability, ")");
    if (!target) {
      problems.push_back(problem("gpu-too-old", gpu, " is too old for every NVRTC here."));
      continue;
    }
    const Candidate& nvrtc = choices[target->nvrtc];
    const bool was_asked = nvrtc.path == found.nvrtc().loaded->candidate.path;
    const auto arch =
        was_asked ? compiler::confirm_arch(*target, nvrtc, found.archs) : target->arch;
    if (arch && arch->number < capability) {
      problems.push_back(
          problem("gpu-too-new", gpu, " is too new for NVRTC ", to_string(nvrtc.version),
                  ", so the driver has to translate PTX for ", compiler::arch_name(*arch), "."));
    }
  }
}

Problem without_builtins(const Verdict& verdict) {
  const Candidate& nvrtc = verdict.finding.candidate;
  Problem result =
      problem("missing-builtins", nvrtc.path, " cannot be used: ", verdict.reason, ".");
  if (nvrtc.version == Version{11, 0}) {
    result.advice = "Install a newer NVRTC, or put this one's folder first in LD_LIBRARY_PATH.";
  }
  return result;
}

// Few kernels need cuRAND's, so the lack of those alone is no problem.
void diagnose_headers(const Examination& found, Problems& problems) {
  const Version nvrtc = found.nvrtc().loaded->candidate.version;
  discovery::HeaderSets missing;
  std::string lacks;
  for (std::size_t set = 0; set < missing.size(); ++set) {
    const discovery::HeaderSetRow& row = discovery::header_set_rows[set];
    const Check& trial = found.includes[set];
    if (trial.outcome == Outcome::failed) {
      problems.push_back(
          problem("missing-headers", row.example, " does not compile: ", trial.detail));
      return;
    }
    missing[set] = !found.headers.sets[set] && trial.outcome != Outcome::passed &&
                   discovery::bundled_sets[set];
    if (missing[set]) lacks += concat(lacks.empty() ? "" : ", ", row.title, " (", row.example, ")");
  }
  if (missing.none()) return;
  problems.push_back(problem("missing-headers", "NVRTC ", to_string(nvrtc), " lacks ", lacks, "."));
  problems.back().advice =
      concat("If your kernels include them, set CUDA_HOME to a toolkit of CUDA ", nvrtc.major,
             ", or use pip.", loader::after_pip(found.nvrtc().search),
             " The command is: ", discovery::command_to_install(missing, nvrtc));
}

void diagnose_nvrtc(const Examination& found, Problems& problems) {
  if (!found.nvrtc().loaded) {
    const Verdict* incomplete = first_with_flaw(found.nvrtc(), Flaw::Kind::builtins);
    problems.push_back(incomplete == nullptr ? absent("no-nvrtc", found.nvrtc())
                                             : without_builtins(*incomplete));
    return;
  }
  const Candidate& nvrtc = found.nvrtc().loaded->candidate;
  const std::string name = "NVRTC " + to_string(nvrtc.version);
  diagnose_reach(found, problems);
  if (found.compile.status ==
      make_status(CUHITCH_DOMAIN_NVRTC, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)) {
    problems.push_back(problem("missing-builtins", name, " cannot find its builtins library."));
  } else if (found.compile.outcome == Outcome::failed &&
             found.compile.status != CUHITCH_ERROR_UNSUPPORTED_ARCH) {
    problems.push_back(problem("compile-failed", name, " could not compile a simple kernel."));
  }
  diagnose_headers(found, problems);
}

void diagnose_other_libraries(const Examination& found, Problems& problems) {
  std::map<int, std::string> titles_by_major;
  for (const Library& library : found.libraries) {
    const LibraryRow& row = row_of(library.search.component);
    if (library.is_required && !library.loaded && !row.is_core)
      problems.push_back(absent("no-library", library));
    // NVRTC's code runs beside any runtime.
    if (library.in_use() == nullptr || row.is_from_driver || row.component == Component::nvrtc)
      continue;
    const int major = discovery::cuda_version_of(library.in_use()->candidate).major;
    if (major == 0) continue;
    std::string& titles = titles_by_major[major];
    titles += concat(titles.empty() ? "" : ", ", row.title);
  }
  if (titles_by_major.size() < 2) return;
  std::string sets;
  for (const auto& [major, titles] : titles_by_major) {
    sets += concat(sets.empty() ? "" : " and ", "CUDA ", major, " (", titles, ")");
  }
  problems.push_back(problem("mixed-set", "The libraries are of ", sets, "."));
}

}  // namespace

std::span<const ProblemKind> problem_kinds() {
  return kinds;
}

bool is_too_new_for_driver(const Library& library, const Examination& found) {
  return library.loaded && found.driver().loaded &&
         library.loaded->candidate.version.major > found.driver().loaded->candidate.version.major;
}

std::vector<Problem> diagnose(const Examination& found) {
  Problems problems;
  diagnose_driver(found.driver(), problems);
  diagnose_start(found, problems);
  diagnose_driver_age(found, problems);
  diagnose_nvrtc(found, problems);
  diagnose_other_libraries(found, problems);
  if (!found.runtime().loaded) problems.push_back(absent("no-runtime", found.runtime()));
  const bool is_explained = std::ranges::count(problems, "driver-too-old", &Problem::code) != 0;
  if (found.start.outcome == Outcome::passed && found.launch.outcome == Outcome::failed &&
      !is_explained) {
    problems.push_back(problem("launch-failed", "A simple kernel did not run right on device 0."));
  }
  std::ranges::stable_sort(problems, {}, [](const Problem& one) { return index_of(one.code); });
  return problems;
}

}  // namespace hitch::doctor
