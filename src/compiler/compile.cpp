#include "compiler/compile.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "compiler/cache_key.hpp"
#include "compiler/compile_thread.hpp"
#include "compiler/generate.hpp"
#include "compiler/nvrtc.hpp"
#include "compiler/precompiled.hpp"
#include "image/note.hpp"
#include "platform/paths.hpp"
#include "platform/threads.hpp"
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

Result<> store(const Job& job, const loader::LoadedLibrary& nvrtc, const CachePlace& place,
               const source::Watch& watch, const DeviceCode& code) {
  if (const std::string doubt = watch.doubt(); !doubt.empty()) {
    return fail(CUHITCH_ERROR_INVALID_STATE, doubt);
  }
  HITCH_LET(key, cache_key(job.request, job.plan, job.nvrtc));
  if (key != place.key || !is_as_loaded(nvrtc)) {
    return fail(CUHITCH_ERROR_FILE, job.nvrtc.path, " was replaced after it was loaded");
  }
  return place.folder.store(place.key, code, watch.paths());
}

// Later releases put the current folder before a relative path. A hit in another folder must look
// at the files there.
platform::OpenListener listener_for(source::Watch& watch, const Setup& setup) {
  const bool adds_folder = setup.nvrtc.candidate.version > Version{13, 0};
  const std::string here = adds_folder ? platform::current_folder().value_or("") : "";
  return [&watch, here, toolkit = setup.headers.folders](const std::string& path, bool is_created) {
    if (is_created) return;
    watch.note(path);
    const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder); };
    if (!here.empty() && holds_it(here) && std::ranges::none_of(toolkit, holds_it)) {
      watch.note(platform::join_path(".", path.substr(here.size())));
    }
  };
}

Result<const loader::LoadedLibrary*> open(const Candidate& nvrtc) {
  HITCH_TRY(check_not_exiting());
  return loader::open_nvrtc(nvrtc);
}

Result<DeviceCode> generate_and_store(const Job& job, const loader::LoadedLibrary& nvrtc,
                                      const Result<CachePlace>& place) {
  HITCH_LET(arch, confirm_arch(job.plan.target, nvrtc.candidate, listed_archs(nvrtc)));
  Setup setup{nvrtc, job.plan.headers, arch_name(arch)};
  source::Watch watch;
  if (place) {
    setup.watch = &watch;
    setup.listener = listener_for(watch, setup);
  }
  const std::string scratch = place ? place->folder.scratch_path() : "";
  HITCH_LET(code, scratch.empty() ? generate_code(setup, job.request)
                                  : generate_with_precompiled_header(setup, job.request, scratch));
  const Result<> stored = place ? store(job, nvrtc, *place, watch, code) : place.failure();
  if (!stored && is_logging(CUHITCH_LOG_SEARCH)) {
    log_line(concat(job.request.source.name, " is not cached: ", stored.failure().message()));
  }
  return std::move(code);
}

struct Made {
  DeviceCode code;
  bool is_cached = false;
};

std::optional<DeviceCode> look_up(const Job& job) {
  const Result<CachePlace> place = place_in_cache(job);
  return place ? place->folder.load(place->key) : std::nullopt;
}

Result<Made> compile_for_one(const Request& request, std::vector<Candidate> choices) {
  std::optional<Failure> first_failure;
  // An NVRTC that will not load gives way to the next. One that proves to be of another release
  // than the builtins beside it is judged again.
  for (;;) {
    auto plan = plan_compile(request, choices);
    if (!plan) return first_failure.value_or(plan.failure());
    auto cached = look_up({request, *plan, choices[plan->target.nvrtc]});
    if (auto better = cached ? std::nullopt : better_plan(request, *plan, choices)) {
      *plan = std::move(*better);
      cached = look_up({request, *plan, choices[plan->target.nvrtc]});
    }
    if (cached) return Made{std::move(*cached), true};
    const Candidate& chosen = choices[plan->target.nvrtc];
    const Job job{request, *plan, chosen};
    const auto nvrtc = open(chosen);
    if (nvrtc && (*nvrtc)->candidate.builtins_path == chosen.builtins_path) {
      HITCH_LET(code, generate_and_store(job, **nvrtc, place_in_cache(job)));
      return Made{std::move(code)};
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

std::vector<std::optional<Result<Made>>> compile_for_each(const Request& request,
                                                          std::span<const Arch> archs,
                                                          const std::vector<Candidate>& choices) {
  std::vector<std::optional<Result<Made>>> results(archs.size());
  std::vector<std::exception_ptr> exceptions(archs.size());
  std::atomic<std::size_t> next{0};
  const auto threads = std::min<std::size_t>(archs.size(), platform::usable_processors());
  platform::run_in_parallel(threads, [&](unsigned /*thread*/) {
    for (std::size_t index = next++; index < archs.size(); index = next++) {
      try {
        Request one = request;
        one.options.arch = arch_name(archs[index]);
        // After a failure the rest are not begun. All earlier ones have been.
        if (!results[index].emplace(compile_for_one(one, choices))) next = archs.size();
      } catch (...) {
        exceptions[index] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& exception : exceptions) {
    if (exception) std::rethrow_exception(exception);
  }
  return results;
}

// Later GPUs need only the latest PTX that is bound to no GPU.
void drop_needless_ptx(std::span<DeviceCode> codes) {
  const DeviceCode* kept = &codes.back();
  for (const DeviceCode& code : codes) {
    if (!code.arch.ends_with('a') && !code.arch.ends_with('f')) kept = &code;
  }
  for (DeviceCode& code : codes) {
    if (&code == kept || code.cubin.empty()) continue;
    code.outlines = outlines_of(code);
    code.ptx = {};
  }
}

}  // namespace

Result<std::unique_ptr<Program>> compile(const Request& request) {
  HITCH_LET(choices, loader::nvrtc_choices());
  std::vector<std::optional<Result<Made>>> results;
  if (request.options.arch) {
    HITCH_LET(archs, parse_archs(*request.options.arch, choices.front().version));
    results = compile_for_each(request, archs, choices);
  } else {
    results.emplace_back(compile_for_one(request, choices));
  }
  auto program = std::make_unique<Program>(std::vector<DeviceCode>());
  program->cached = true;
  for (auto& result : results) {
    if (!result) continue;
    HITCH_LET(made, std::move(*result));
    program->codes.push_back(std::move(made.code));
    program->cached = program->cached && made.is_cached;
  }
  drop_needless_ptx(program->codes);
  return program;
}

}  // namespace hitch::compiler
