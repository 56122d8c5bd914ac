#include "compiler/plan.hpp"

#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "compiler/compile_thread.hpp"
#include "compiler/nvrtc.hpp"
#include "context/context_registry.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "source/dependencies.hpp"
#include "status/log.hpp"

namespace hitch::compiler {
namespace {

// Asking the device initialises CUDA, so a named architecture must not.
Result<Target> choose_target(const Options& options, std::span<const Candidate> choices) {
  if (options.arch) {
    HITCH_LET(arch, parse_arch(*options.arch));
    return choose_for_arch(arch, choices);
  }
  const auto capability = device::current_compute_capability();
  if (!capability) {
    return fail(capability.failure().status(),
                "with no GPU to compile for, name an architecture such as sm_80; ",
                capability.failure().message());
  }
  HITCH_LET(driver, loader::load(Component::driver));
  return choose_for_device(*capability, driver->candidate.version, choices);
}

// The driver must be as able to run its code as the first choice's.
std::optional<Plan> plan_with_another(const Request& request, const Plan& first,
                                      discovery::HeaderSets needed,
                                      std::span<const Candidate> choices) {
  const loader::LoadedLibrary* driver = loader::loaded(Component::driver);
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Version version = choices[index].version;
    auto target = choose_target(request.options, choices.subspan(index, 1));
    if (!target || target->arch != first.target.arch) continue;
    if (target->is_for_device && !driver_runs(driver->candidate.version, version, target->arch)) {
      continue;
    }
    discovery::Headers headers = loader::headers_of(choices[index]);
    if ((needed & ~headers.found()).any()) continue;
    target->nvrtc = index;
    return Plan{*target, std::move(headers)};
  }
  return std::nullopt;
}

// NVRTC writes its marker last.
Result<std::string> unpack_headers(const Candidate& nvrtc) {
  const std::string cache = cache::cache_dir();
  if (!cache::CacheFolder(cache, 0).is_trusted()) {
    return fail(CUHITCH_ERROR_FILE, "there is no private cache folder");
  }
  std::string folder = platform::join_path(cache, "headers-" + to_string(nvrtc.version));
  if (platform::file_status(platform::join_path(folder, ".nvrtc_headers_version")).type ==
      platform::FileType::regular) {
    return folder;
  }
  if (const auto error = platform::create_private_folders(folder, cache::cache_readers())) {
    return fail(CUHITCH_ERROR_FILE, "cannot make ", folder, ": ", error.message());
  }
  HITCH_TRY(check_not_exiting());
  HITCH_LET(library, loader::open_nvrtc(nvrtc));
  HITCH_TRY(install_bundled_headers(*library, folder));
  return folder;
}

}  // namespace

bool bundles_headers(Version nvrtc) {
  return nvrtc >= Version{13, 3};
}

Result<Plan> plan_compile(const Request& request, std::span<const Candidate> choices) {
  HITCH_LET(target, choose_target(request.options, choices));
  return Plan{target, loader::headers_of(choices[target.nvrtc])};
}

std::optional<Plan> better_plan(const Request& request, const Plan& first,
                                std::span<const Candidate> choices) {
  const Candidate& nvrtc = choices[first.target.nvrtc];
  const auto needed = source::find_dependencies(request, first.headers.folders).needed_sets;
  const discovery::HeaderSets missing = needed & ~first.headers.found();
  if (missing.none()) return std::nullopt;
  if (auto other = plan_with_another(request, first, needed, choices)) return other;
  if (!bundles_headers(nvrtc.version) || (missing & discovery::bundled_sets).none()) {
    return std::nullopt;
  }
  const auto folder = unpack_headers(nvrtc);
  if (folder)
    return Plan{first.target, with_bundled_headers(first.headers, *folder, nvrtc.version)};
  if (is_logging(CUHITCH_LOG_SEARCH)) {
    log_line(concat("NVRTC's own headers were not unpacked: ", folder.failure().message()));
  }
  return std::nullopt;
}

}  // namespace hitch::compiler
