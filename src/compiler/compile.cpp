#include "compiler/compile.hpp"

#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "compiler/cache_key.hpp"
#include "compiler/compile_thread.hpp"
#include "compiler/generate.hpp"
#include "compiler/nvrtc.hpp"
#include "compiler/precompiled.hpp"
#include "status/log.hpp"

namespace hitch::compiler {
namespace {

struct Job {
  const Request& request;
  const Plan& plan;
  const Candidate& nvrtc;
};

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
  HITCH_LET(key, cache_key(job.request, job.plan, job.nvrtc));
  return CachePlace{{std::move(folder), max_mb << 20, cache::cache_readers()}, std::move(key)};
}

// `before` is what the compile was to read.
Result<> store(const Job& job, const loader::LoadedLibrary& nvrtc, const CachePlace& place,
               const source::Dependencies& before, const DeviceCode& code) {
  if (!before.doubt.empty()) return fail(CUHITCH_ERROR_INVALID_STATE, before.doubt);
  if (!is_as_loaded(nvrtc)) {
    return fail(CUHITCH_ERROR_FILE, job.nvrtc.path, " was replaced after it was loaded");
  }
  Plan after = job.plan;
  after.dependencies = source::find_dependencies(job.request, after.headers.folders);
  HITCH_LET(key, cache_key(job.request, after, job.nvrtc));
  if (key != place.key || after.dependencies.times != job.plan.dependencies.times ||
      !source::are_unchanged(before.watched)) {
    return fail(CUHITCH_ERROR_FILE, "a file that it depends on changed during the compile");
  }
  return place.folder.store(place.key, code, before.watched);
}

Result<const loader::LoadedLibrary*> open(const Candidate& nvrtc) {
  HITCH_TRY(check_not_exiting());
  return loader::open_nvrtc(nvrtc);
}

Result<DeviceCode> generate_and_store(const Job& job, const loader::LoadedLibrary& nvrtc,
                                      const Result<CachePlace>& place) {
  HITCH_LET(arch, confirm_arch(job.plan.target, nvrtc.candidate, listed_archs(nvrtc)));
  const discovery::Headers& headers = job.plan.headers;
  const source::Dependencies all = source::find_all_dependencies(job.request, headers.folders);
  const Setup setup{nvrtc, headers, arch_name(arch)};
  const std::string scratch = place ? place->folder.scratch_path() : "";
  HITCH_LET(code, scratch.empty()
                      ? generate_code(setup, job.request, all)
                      : generate_with_precompiled_header(setup, job.request, all, scratch));
  const Result<> stored = place ? store(job, nvrtc, *place, all, code) : place.failure();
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
    const auto plan = plan_compile(request, choices);
    if (!plan) return first_failure.value_or(plan.failure());
    const Candidate& chosen = choices[plan->target.nvrtc];
    const Job job{request, *plan, chosen};
    const Result<CachePlace> place = place_in_cache(job);
    if (auto code = place ? place->folder.load(place->key) : std::nullopt) {
      return program_of(std::move(*code), true);
    }
    const auto nvrtc = open(chosen);
    if (nvrtc && (*nvrtc)->candidate.builtins_path == chosen.builtins_path) {
      HITCH_LET(code, generate_and_store(job, **nvrtc, place));
      return program_of(std::move(code), false);
    }
    const auto next =
        choices.erase(choices.begin() + static_cast<std::ptrdiff_t>(plan->target.nvrtc));
    if (nvrtc) {
      const Candidate& as_loaded = (*nvrtc)->candidate;
      choices.insert(as_loaded.builtins_path.empty() ? choices.end() : next, as_loaded);
    } else if (!first_failure) {
      first_failure = nvrtc.failure();
    }
  }
}

}  // namespace hitch::compiler
