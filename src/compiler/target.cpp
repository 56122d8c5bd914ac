#include "compiler/target.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <tuple>

#include "status/codes.hpp"

namespace hitch::compiler {
namespace {

constexpr Version first_with_cubin{11, 1};
constexpr Version first_that_lists{11, 2};
constexpr Version first_with_variant_a{12, 0};
constexpr Version first_with_variant_f{12, 9};
constexpr int lowest_with_variant_a = 90;
constexpr int lowest_with_variant_f = 100;
constexpr int lowest_still_supported = 75;

std::optional<Reach> reach_of(Arch arch) {
  const auto row = std::ranges::find(reaches, arch.number, &Reach::number);
  if (row == reaches.end()) return std::nullopt;
  Reach reach = *row;
  if (arch.has_cubin) reach.first = std::max(reach.first, first_with_cubin);
  if (arch.variant == 'a') reach.first = std::max(reach.first, first_with_variant_a);
  if (arch.variant == 'f') reach.first = std::max(reach.first, first_with_variant_f);
  return reach;
}

bool might_target(Version nvrtc, Arch arch) {
  const auto reach = reach_of(arch);
  if (nvrtc.major == 0) return true;
  // A board's own build may know its GPU before the toolkit does, as Jetson's 11.4 knows sm_87.
  const bool can_be_asked = nvrtc >= first_that_lists && arch.variant == 0;
  if (reach) return nvrtc.major == reach->first.major && (nvrtc.minor < 0 || can_be_asked);
  return arch.number > lowest_still_supported &&
         (nvrtc > newest_described || (nvrtc.minor < 0 && nvrtc.major == newest_described.major));
}

std::optional<Arch> highest_ptx(Version nvrtc, int compute_capability) {
  std::optional<Arch> highest;
  for (const Reach& row : reaches) {
    const Arch arch{.number = row.number, .has_cubin = false};
    if (row.number <= compute_capability && is_known_to_target(nvrtc, arch)) highest = arch;
  }
  return highest;
}

std::string cure(Arch arch) {
  const auto reach = reach_of(arch);
  if (!reach && arch.number < reaches.front().number) return "CUDA 11 and later have dropped it";
  if (!reach) {
    return concat("no NVRTC up to ", to_string(newest_described),
                  " knows it, so check the name or install a newer NVRTC");
  }
  const int last = std::min(reach->dropped_in - 1, std::max(reach->first.major, 12));
  const std::string wheel =
      last >= 13 ? std::string("nvidia-cuda-nvrtc") : concat("nvidia-cuda-nvrtc-cu", last);
  const std::string range = reach->dropped_in <= newest_described.major
                                ? concat(" to ", reach->dropped_in - 1, ".x")
                                : std::string(" or newer");
  return concat("install NVRTC ", to_string(reach->first), range, " (such as with: pip install -U ",
                wheel, "), and see that CUHITCH_NVRTC and CUHITCH_CUDA_VERSION do not rule it out");
}

Failure unsupported(Arch arch, std::span<const Candidate> choices) {
  std::string found;
  for (const Candidate& nvrtc : choices) {
    found += concat(found.empty() ? "" : " and ", "NVRTC ", to_string(nvrtc.version), " (",
                    nvrtc.path, ")");
  }
  return fail(CUHITCH_ERROR_UNSUPPORTED_ARCH, found, " cannot compile for ", arch_name(arch), "; ",
              cure(arch));
}

// One way to serve a request. It gives the architecture if this NVRTC will do.
using Rule = std::optional<Arch> (*)(Version nvrtc, Arch wanted, Version driver);

std::optional<Arch> known(Version nvrtc, Arch wanted, Version /*driver*/) {
  return is_known_to_target(nvrtc, wanted) ? std::optional(wanted) : std::nullopt;
}

std::optional<Arch> possible(Version nvrtc, Arch wanted, Version /*driver*/) {
  return might_target(nvrtc, wanted) ? std::optional(wanted) : std::nullopt;
}

std::optional<Arch> same_as_ptx(Version nvrtc, Arch wanted, Version driver) {
  wanted.has_cubin = false;
  return known(nvrtc, wanted, driver);
}

std::optional<Arch> earlier_ptx(Version nvrtc, Arch wanted, Version /*driver*/) {
  return highest_ptx(nvrtc, wanted.number);
}

template <Rule rule>
std::optional<Arch> runnable(Version nvrtc, Arch wanted, Version driver) {
  const auto arch = rule(nvrtc, wanted, driver);
  return arch && driver_runs(driver, nvrtc, *arch) ? arch : std::nullopt;
}

Result<Target> choose(std::initializer_list<Rule> rules, Target wanted, Version driver,
                      std::span<const Candidate> choices) {
  for (const Rule rule : rules) {
    for (std::size_t index = 0; index < choices.size(); ++index) {
      if (const auto arch = rule(choices[index].version, wanted.arch, driver)) {
        return Target{index, *arch, wanted.is_for_device};
      }
    }
  }
  return unsupported(wanted.arch, choices);
}

// A cubin also runs on the later GPUs of its generation. No later NVRTC compiles for Kepler.
void add_generations(std::vector<Arch>& archs, Version nvrtc) {
  int generation = 4;
  for (const Reach& row : reaches) {
    const Arch arch{.number = row.number, .has_cubin = nvrtc != Version{11, 0}};
    if (row.number / 10 <= generation || !is_known_to_target(nvrtc, arch)) continue;
    generation = row.number / 10;
    archs.push_back(arch);
  }
}

bool runs_on(Arch arch, bool is_cubin, int compute_capability) {
  if (arch.variant == 'a') return arch.number == compute_capability;
  const bool is_bound = is_cubin || arch.variant == 'f';
  return arch.number <= compute_capability &&
         (!is_bound || arch.number / 10 == compute_capability / 10);
}

}  // namespace

Result<Arch> parse_arch(std::string_view text) {
  Arch arch{.has_cubin = text.starts_with("sm_")};
  if (arch.has_cubin || text.starts_with("compute_")) {
    const std::string_view rest = text.substr(text.find('_') + 1);
    std::from_chars(rest.data(), rest.data() + rest.size(), arch.number);
    if (rest.ends_with('a') && arch.number >= lowest_with_variant_a) arch.variant = 'a';
    if (rest.ends_with('f') && arch.number >= lowest_with_variant_f) arch.variant = 'f';
    if (arch.number > 0 && arch_name(arch) == text) return arch;
  }
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "'", text,
              "' is not an architecture; name one such as sm_80, sm_90a or compute_80");
}

std::string arch_name(Arch arch) {
  return concat(arch.has_cubin ? "sm_" : "compute_", arch.number,
                std::string_view(&arch.variant, arch.variant != 0 ? 1 : 0));
}

Result<std::vector<Arch>> parse_archs(std::string_view text, Version nvrtc) {
  std::vector<Arch> archs;
  for (std::size_t at = 0; at <= text.size();) {
    const std::string_view word = text.substr(at, text.find(',', at) - at);
    at += word.size() + 1;
    if (word == "all" || word == "all-major") {
      add_generations(archs, nvrtc);
      continue;
    }
    HITCH_LET(arch, parse_arch(word));
    archs.push_back(arch);
  }
  if (archs.empty()) {
    return fail(CUHITCH_ERROR_UNSUPPORTED_ARCH,
                "the release of this NVRTC is not known, so name each architecture");
  }
  std::ranges::sort(
      archs, {}, [](Arch arch) { return std::tuple(arch.number, arch.variant, !arch.has_cubin); });
  archs.erase(std::unique(archs.begin(), archs.end()), archs.end());
  return archs;
}

Result<std::vector<Fit>> fits_for(std::span<const DeviceCode> codes, int compute_capability) {
  constexpr int no_binary_for_gpu = 209;
  std::vector<Fit> fits;
  for (const bool is_cubin : {true, false}) {
    for (const DeviceCode& code : codes | std::views::reverse) {
      const bool is_there = is_cubin ? !code.cubin.empty() : !code.ptx.empty() || !code.lto.empty();
      const auto arch = parse_arch(code.arch);
      if (is_there && arch && runs_on(*arch, is_cubin, compute_capability)) {
        fits.push_back({&code, is_cubin});
      }
    }
  }
  if (!fits.empty()) return fits;
  std::string has;
  for (const DeviceCode& code : codes) has += concat(has.empty() ? "" : ", ", code.arch);
  return fail(make_status(CUHITCH_DOMAIN_DRIVER, no_binary_for_gpu), "the program has code for ",
              has, ", and none of it runs on sm_", compute_capability, "; compile it for sm_",
              compute_capability, " too, or for \"all\"");
}

bool is_known_to_target(Version nvrtc, Arch arch) {
  const auto reach = reach_of(arch);
  nvrtc.minor = std::max(nvrtc.minor, 0);
  return reach && nvrtc >= reach->first && nvrtc.major < reach->dropped_in;
}

bool driver_runs(Version driver, Version nvrtc, Arch arch) {
  return arch.has_cubin ? nvrtc.major <= driver.major : nvrtc <= driver;
}

Result<Target> choose_for_arch(Arch arch, std::span<const Candidate> choices) {
  return choose({known, possible, same_as_ptx}, {.arch = arch}, {}, choices);
}

Result<Target> choose_for_device(int compute_capability, Version driver,
                                 std::span<const Candidate> choices) {
  // The last three give code that this driver may refuse. It can still be saved or inspected, and
  // loading it says what to update.
  return choose(
      {runnable<known>, runnable<possible>, runnable<earlier_ptx>, known, possible, earlier_ptx},
      {.arch = {.number = compute_capability}, .is_for_device = true}, driver, choices);
}

Result<Arch> confirm_arch(const Target& target, const Candidate& nvrtc,
                          std::span<const int> listed) {
  Arch arch = target.arch;
  if (nvrtc.version < first_with_cubin) arch.has_cubin = false;
  if (listed.empty() || std::ranges::count(listed, arch.number) != 0) return arch;
  Arch highest{.has_cubin = false};
  for (const int number : listed) {
    if (number < arch.number) highest.number = std::max(highest.number, number);
  }
  if (target.is_for_device && highest.number != 0) return highest;
  return unsupported(target.arch, {&nvrtc, 1});
}

}  // namespace hitch::compiler
