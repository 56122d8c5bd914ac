#include "doctor/examination.hpp"

#include <cuda.h>

#include <algorithm>

#include "compiler/nvrtc.hpp"
#include "compiler/plan.hpp"
#include "context/driver.hpp"
#include "doctor/saxpy.hpp"
#include "loader/configuration.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"
#include "status/codes.hpp"

namespace hitch::doctor {
namespace {

using Outcome = Check::Outcome;

// Every supported NVRTC compiles for it.
constexpr const char* arch_without_device = "sm_75";

Check skipped(std::string why) {
  return {Outcome::skipped, std::move(why), CUHITCH_OK};
}

Check check_from(const Result<std::string>& result) {
  if (result) return {Outcome::passed, *result, CUHITCH_OK};
  return {Outcome::failed, result.failure().message(), result.failure().status()};
}

Library examine_library(const LibraryRow& row, bool is_required) {
  loader::Outcome outcome = row.is_core || is_required ? loader::load_and_explain(row.component)
                                                       : loader::search_and_explain(row.component);
  Library library{std::move(outcome.search), std::nullopt, is_required};
  if (outcome.library == nullptr) return library;
  for (const discovery::Verdict& verdict : library.search.verdicts) {
    if (verdict.finding.candidate.path == outcome.library->candidate.path) {
      library.loaded = verdict.finding;
    }
  }
  return library;
}

Result<std::string> list_devices(std::vector<cuhitch_device_info>& devices) {
  HITCH_LET(count, device::device_count());
  for (std::int32_t index = 0; index < count; ++index) {
    cuhitch_device_info info{};
    info.struct_size = sizeof info;
    HITCH_TRY(flat(cuhitch_device_get_info(index, &info)));
    devices.push_back(info);
  }
  return std::string();
}

Check start(Examination& found, bool may_initialise) {
  if (!found.driver().loaded) return skipped("no driver");
  // In such a child, asking initialises nothing.
  const bool is_forked = device::driver_state == device::DriverState::forked;
  if (!may_initialise && !is_forked) return skipped("CUDA was not to be initialised");
  return check_from(list_devices(found.devices));
}

// Why nothing can be launched, if so.
std::optional<Check> obstacle_to_launch(const Examination& found) {
  if (found_no_device(found.start)) return skipped("no device");
  if (found.start.outcome == Outcome::failed) {
    return Check{Outcome::failed,
                 concat("CUDA did not start (", describe_status(found.start.status).name, ")"),
                 found.start.status};
  }
  if (found.start.outcome == Outcome::skipped) return found.start;
  if (found.compile.outcome != Outcome::passed) return skipped("no compiled kernel");
  return std::nullopt;
}

void examine_headers(Examination& found) {
  const loader::LoadedLibrary& nvrtc = *loader::loaded(Component::nvrtc);
  found.archs = compiler::listed_archs(nvrtc);
  found.headers = loader::headers_of(nvrtc.candidate);
  discovery::HeaderSets at_hand = found.headers.found();
  if (compiler::bundles_headers(nvrtc.candidate.version)) at_hand |= discovery::bundled_sets;
  for (std::size_t set = 0; set < at_hand.size(); ++set) {
    const char* example = discovery::header_set_rows[set].example;
    if (found.compile.outcome != Outcome::passed) {
      found.includes[set] = skipped("no compiled kernel");
    } else if ((discovery::sets_needed_by(example) & ~at_hand).any()) {
      found.includes[set] = skipped(at_hand[set] ? "it needs another set" : "not found");
    } else {
      found.includes[set] = check_from(compile_with_header(example, arch_without_device));
    }
  }
}

void examine_here(Examination& found, bool may_initialise, std::span<const Component> required) {
  // The required ones first, so that the others show what those have brought in.
  for (const Component component : required) (void)loader::load_again(component);
  for (const LibraryRow& row : library_rows) {
    const bool is_required = std::ranges::count(required, row.component) != 0;
    found.libraries[row_index(row.component)] = examine_library(row, is_required);
  }
  found.visible_devices = platform::variable("CUDA_VISIBLE_DEVICES");
  found.start = start(found, may_initialise);

  Saxpy saxpy;
  const char* arch = found.start.outcome == Outcome::passed ? nullptr : arch_without_device;
  found.compile = found.nvrtc().loaded ? check_from(saxpy.compile(arch)) : skipped("no NVRTC");
  if (found.nvrtc().loaded) examine_headers(found);
  const auto obstacle = obstacle_to_launch(found);
  found.launch = obstacle ? *obstacle : check_from(saxpy.run());
}

}  // namespace

const discovery::Finding* Library::in_use() const {
  if (loaded) return &*loaded;
  return row_of(search.component).is_core ? nullptr : search.best();
}

const char* Check::outcome_name() const {
  if (outcome == Outcome::skipped) return "skipped";
  return outcome == Outcome::passed ? "passed" : "failed";
}

bool found_no_device(const Check& start) {
  // The driver gives the second for a list of visible devices that it cannot follow.
  return start.status == make_status(CUHITCH_DOMAIN_DRIVER, CUDA_ERROR_NO_DEVICE) ||
         start.status == make_status(CUHITCH_DOMAIN_DRIVER, CUDA_ERROR_INVALID_DEVICE);
}

Examination examine(bool may_initialise, std::span<const Component> required) {
  constexpr std::size_t stack_size = std::size_t{8} << 20U;
  Examination found;
  const auto work = [&] { examine_here(found, may_initialise, required); };
  // Where no thread can be started, a report still matters more than the caller's last error.
  if (platform::run_with_stack(stack_size, work)) work();
  return found;
}

}  // namespace hitch::doctor
