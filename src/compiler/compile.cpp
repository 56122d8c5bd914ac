#include "compiler/compile.hpp"

#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "compiler/cache_key.hpp"
#include "compiler/compile_thread.hpp"
#include "compiler/generate.hpp"
#include "compiler/nvrtc.hpp"
#include "device/driver.hpp"
#include "status/log.hpp"

namespace hitch::compiler {
namespace {

// A compile with its NVRTC chosen and its files found.
struct Job {
  const Request& request;
  Target target;
  const Candidate& nvrtc;
  source::Dependencies dependencies;
};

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

struct CachePlace {
  cache::CacheFolder folder;
  std::string key;
};

Result<CachePlace> place_in_cache(const Job& job) {
  HITCH_LET(max_mb, cache::cache_max_mb());
  std::string folder = cache::cache_dir();
  if (!job.request.may_use_cache || max_mb == 0 || folder.empty()) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the cache is off");
  }
  HITCH_LET(key, cache_key(job.request, job.dependencies, job.target, job.nvrtc));
  return CachePlace{{std::move(folder), max_mb << 20}, std::move(key)};
}

Result<> store(const Job& job, const loader::LoadedLibrary& nvrtc, const CachePlace& place,
               const DeviceCode& code) {
  if (!is_as_loaded(nvrtc)) {
    return fail(CUHITCH_ERROR_FILE, job.nvrtc.path, " was replaced after it was loaded");
  }
  const source::Dependencies after = source::find_dependencies(job.request, job.nvrtc.include_dirs);
  HITCH_LET(key, cache_key(job.request, after, job.target, job.nvrtc));
  if (key != place.key || after.times != job.dependencies.times) {
    return fail(CUHITCH_ERROR_FILE, "a file that it depends on changed during the compile");
  }
  return place.folder.store(place.key, code);
}

Result<const loader::LoadedLibrary*> open(const Candidate& nvrtc) {
  HITCH_TRY(check_not_exiting());
  return loader::open_nvrtc(nvrtc);
}

Result<DeviceCode> generate_and_store(const Job& job, const loader::LoadedLibrary& nvrtc,
                                      const Result<CachePlace>& place) {
  HITCH_LET(arch, confirm_arch(job.target, nvrtc.candidate, listed_archs(nvrtc)));
  HITCH_LET(code, generate_code(nvrtc, job.request, job.dependencies, arch_name(arch)));
  const Result<> stored = place ? store(job, nvrtc, *place, code) : place.failure();
  if (!stored && is_logging(CUHITCH_LOG_SEARCH)) {
    log_line(concat(job.request.source.name, " is not cached: ", stored.failure().message()));
  }
  return std::move(code);
}

std::unique_ptr<Program> program_of(DeviceCode code, bool cached) {
  auto program = std::make_unique<Program>();
  program->code = std::move(code);
  program->cached = cached;
  return program;
}

}  // namespace

Result<std::unique_ptr<Program>> compile(const Request& request) {
  HITCH_LET(choices, loader::nvrtc_choices());
  std::optional<Failure> first_failure;
  // An NVRTC that will not load gives way to the next. One that proves to be of another release
  // than the builtins beside it is judged again.
  for (;;) {
    const auto target = choose_target(request.options, choices);
    if (!target) return first_failure.value_or(target.failure());
    const Candidate& chosen = choices[target->nvrtc];
    const Job job{request, *target, chosen,
                  source::find_dependencies(request, chosen.include_dirs)};

    const Result<CachePlace> place = place_in_cache(job);
    if (auto code = place ? place->folder.load(place->key) : std::nullopt) {
      return program_of(std::move(*code), true);
    }
    const auto nvrtc = open(chosen);
    if (nvrtc && (*nvrtc)->candidate.builtins_path == chosen.builtins_path) {
      HITCH_LET(code, generate_and_store(job, **nvrtc, place));
      return program_of(std::move(code), false);
    }
    const auto next = choices.erase(choices.begin() + static_cast<std::ptrdiff_t>(target->nvrtc));
    if (nvrtc) {
      const Candidate& as_loaded = (*nvrtc)->candidate;
      choices.insert(as_loaded.builtins_path.empty() ? choices.end() : next, as_loaded);
    } else if (!first_failure) {
      first_failure = nvrtc.failure();
    }
  }
}

}  // namespace hitch::compiler
