#include "loader/libraries.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "discovery/library_name.hpp"
#include "discovery/link_set.hpp"
#include "loader/configuration.hpp"
#include "loader/explanation.hpp"
#include "loader/opening.hpp"
#include "platform/guest.hpp"
#include "platform/immortal.hpp"
#include "platform/process.hpp"

namespace hitch::loader {
namespace {

using discovery::Finding;
using discovery::Search;
using discovery::Verdict;

constinit std::array<std::atomic<const LoadedLibrary*>, library_rows.size()> chosen{};
constinit std::atomic<bool> nvrtc_shut_down{false};

Version loaded_version(Component component) {
  const LoadedLibrary* library = loaded(component);
  return library != nullptr ? discovery::cuda_version_of(library->candidate) : Version{};
}

// Everything here runs under one lock.
class Loader {
 public:
  Result<const LoadedLibrary*> load(Component component) {
    if (const LoadedLibrary* library = loaded(component)) return library;
    Search& search = search_for(component);
    // A search with no usable file is the remembered failure.
    if (search.best() == nullptr) return not_found(search);
    const LoadedLibrary* library = open_best(search);
    log_verdicts(search);
    if (library == nullptr) {
      log_step(component, not_found(search).message());
      return not_found(search);
    }
    chosen[row_index(component)].store(library, std::memory_order_release);
    return library;
  }

  Result<const LoadedLibrary*> load_major(Component component, int major) {
    if (const LoadedLibrary* library = loaded(component)) {
      const Candidate& file = library->candidate;
      if (major == 0 || (file.version.major == major && !file.is_builtin())) return library;
      return fail(CUHITCH_ERROR_ALREADY_LOADED, row_of(component).title, " ",
                  to_string(file.version), " is loaded already, from ", file.path,
                  ", and stays; ask for ", major, " before the first call that needs it");
    }
    forget_unsettled();
    settings_.majors = {{component, major}};
    auto library = load(component);
    settings_.majors.clear();
    // Another major may still serve whoever asks for none.
    if (major != 0) forget_unless_loaded(component);
    return library;
  }

  Search& search_for(Component component) {
    std::optional<Search>& search = searches_[row_index(component)];
    if (search) return *search;
    if (component != Component::driver) (void)load(Component::driver);
    log_step(component, "searching");
    machine_ = describe_machine();
    search = discovery::search(component, machine_, settings_, settled(component));
    for (const std::string& note : search->notes) log_step(component, note);
    if (search->best() == nullptr) {
      log_verdicts(*search);
      log_step(component, not_found(*search).message());
    }
    return *search;
  }

  Result<const LoadedLibrary*> open_nvrtc(const std::string& path) {
    Search& search = search_for(Component::nvrtc);
    if (search.best() != nullptr && search.best()->candidate.path == path) {
      (void)load(Component::nvrtc);
    }
    if (const LoadedLibrary* library = find_open(path)) return library;
    const auto verdict_on = [&] {
      return std::ranges::find_if(search.verdicts, [&](const Verdict& verdict) {
        return verdict.finding.candidate.path == path;
      });
    };
    if (verdict_on() == search.verdicts.end()) return not_found(search);
    if (verdict_on()->usable) {
      Finding finding = verdict_on()->finding;
      auto opened = try_file(search, finding);
      if (opened && verdict_on()->usable) return keep(*opened, finding);
      if (opened) opened->close();
    }
    if (search.best() == nullptr) return not_found(search);
    return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, path, " cannot be used: ", verdict_on()->reason);
  }

  Result<> configure(std::span<const Component> affected,
                     const std::function<void(discovery::Settings&)>& change) {
    for (const LoadedLibrary& library : open_) {
      const Candidate& candidate = library.candidate;
      if (std::ranges::find(affected, candidate.component) == affected.end()) continue;
      // It belongs to no toolkit, so the search for the others can still be changed.
      if (candidate.is_builtin() && affected.size() > 1) continue;
      return fail(CUHITCH_ERROR_ALREADY_LOADED, row_of(candidate.component).title,
                  " is loaded already, from ", candidate.path,
                  ", and stays; make this call before the first one that needs it");
    }
    change(settings_);
    forget_unsettled();
    return {};
  }

  const discovery::Headers& headers_of(const Candidate& nvrtc) {
    const auto [place, is_new] = headers_.try_emplace(concat(nvrtc.path, to_string(nvrtc.version)));
    if (is_new) place->second = discovery::find_header_sets(nvrtc, machine_, settings_);
    return place->second;
  }

  std::vector<std::string> device_runtimes(const Candidate& nvrtc) {
    return discovery::find_device_runtimes(nvrtc, describe_machine(), settings_);
  }

  discovery::LinkSet links_for(const std::string& program) {
    (void)load(Component::driver);
    return discovery::choose_links(program, describe_machine(), settings_,
                                   {loaded_version(Component::driver), {}, 0, {}});
  }

  void forget_unsettled() {
    headers_.clear();
    for (const LibraryRow& row : library_rows) forget_unless_loaded(row.component);
  }

  void forget_unless_loaded(Component component) {
    if (loaded(component) == nullptr) searches_[row_index(component)].reset();
  }

  std::function<discovery::Machine()> describe_machine = discovery::this_machine;

 private:
  discovery::Settled settled(Component component) {
    if (component == Component::driver) return {};
    discovery::Settled now{loaded_version(Component::driver), loaded_version(Component::runtime), 0,
                           search_for(Component::driver).dangerous_driver(), true};
    for (const LoadedLibrary& library : open_) {
      const LibraryRow& row = row_of(library.candidate.component);
      if (row.is_core || row.is_from_driver || now.other_major != 0) continue;
      now.other_major = discovery::cuda_version_of(library.candidate).major;
    }
    return now;
  }

  std::optional<Opened> try_file(Search& search, Finding& finding) {
    log_step(search.component, "opening " + finding.candidate.path);
    auto opened = open_finding(finding, {machine_, settings_, settled(search.component)});
    search.revise(finding);
    return opened;
  }

  // A file's own answers can cost it its rank. It is then closed, and opened again only if all
  // the others fare worse.
  const LoadedLibrary* open_best(Search& search) {
    while (search.best() != nullptr) {
      Finding finding = *search.best();
      if (const LoadedLibrary* library = find_open(finding.candidate.path)) return library;
      auto opened = try_file(search, finding);
      if (!opened) continue;
      if (search.best() != nullptr && search.best()->candidate.path == finding.candidate.path) {
        return keep(*opened, finding);
      }
      opened->close();
    }
    return nullptr;
  }

  const LoadedLibrary* keep(const Opened& opened, const Finding& finding) {
    const Candidate& candidate = finding.candidate;
    if (candidate.component == Component::nvrtc) {
      platform::at_exit([] { nvrtc_shut_down = true; });
      platform::treat_as_guest(opened.library, "nvrtcCompileProgram");
    } else if (candidate.component == Component::nvjitlink) {
      platform::at_exit([] { nvrtc_shut_down = true; });
      platform::treat_as_guest(opened.library,
                               concat("__nvJitLinkCreate_", candidate.version.major, "_0").c_str());
    }
    open_.push_back({opened.library, candidate, platform::file_status(candidate.path),
                     platform::file_status(candidate.builtins_path)});
    return &open_.back();
  }

  // Only NVRTC can be open without being the chosen one.
  [[nodiscard]] const LoadedLibrary* find_open(const std::string& path) const {
    const auto found = std::ranges::find_if(open_, [&](const LoadedLibrary& library) {
      return library.candidate.component == Component::nvrtc && library.candidate.path == path;
    });
    return found != open_.end() ? &*found : nullptr;
  }

  discovery::Settings settings_;
  // As the latest search saw it.
  discovery::Machine machine_;
  std::array<std::optional<Search>, library_rows.size()> searches_;
  std::list<LoadedLibrary> open_;
  std::map<std::string, discovery::Headers> headers_;
};

// Not a variable, since with mingw-w64 a mutex has a constructor and a destructor.
std::mutex& loader_mutex() {
  struct Lock {
    std::mutex mutex;
  };
  return platform::immortal<Lock>().mutex;
}

constinit std::atomic<bool> watches_forks{false};

// A fork waits for a load, since the child could neither take the lock nor trust a half-open file.
// A constructor that dlopen runs may call us, so the system loader's lock comes before ours.
void run_with_loader(const std::function<void(Loader&)>& work) {
  if (!watches_forks.exchange(true)) {
    const auto unlock = [] { loader_mutex().unlock(); };
    platform::at_fork([] { loader_mutex().lock(); }, unlock, unlock);
  }
  platform::with_system_loader([&] {
    const std::scoped_lock lock(loader_mutex());
    work(platform::immortal<Loader>());
  });
}

template <class Work>
auto with_loader(const Work& work) {
  std::optional<std::invoke_result_t<Work, Loader&>> result;
  run_with_loader([&](Loader& loader) { result.emplace(work(loader)); });
  return std::move(result).value();
}

}  // namespace

const LoadedLibrary* loaded(Component component) noexcept {
  return chosen[row_index(component)].load(std::memory_order_acquire);
}

Result<const LoadedLibrary*> load(Component component) {
  if (const LoadedLibrary* library = loaded(component)) return library;
  return with_loader([&](Loader& loader) { return loader.load(component); });
}

Result<const LoadedLibrary*> load_again(Component component, int major) {
  if (const LoadedLibrary* library = loaded(component); library != nullptr && major == 0)
    return library;
  return with_loader([&](Loader& loader) { return loader.load_major(component, major); });
}

Outcome load_and_explain(Component component) {
  return with_loader([&](Loader& loader) {
    loader.forget_unless_loaded(component);
    (void)loader.load(component);
    return Outcome{loader.search_for(component), loaded(component)};
  });
}

Outcome search_and_explain(Component component) {
  return with_loader([&](Loader& loader) {
    loader.forget_unless_loaded(component);
    Outcome outcome{loader.search_for(component), loaded(component)};
    // By the time that it is needed, the process may hold a copy.
    loader.forget_unless_loaded(component);
    return outcome;
  });
}

Result<> configure(std::span<const Component> affected,
                   const std::function<void(discovery::Settings&)>& change) {
  return with_loader([&](Loader& loader) { return loader.configure(affected, change); });
}

Result<std::map<std::string, std::string>> links_for(const std::string& program) {
  auto set = with_loader([&](Loader& loader) { return loader.links_for(program); });
  if (!set.bad_pins.empty()) return not_found(set.bad_pins.front());
  return std::move(set.links);
}

void describe_machine_with(std::function<discovery::Machine()> describe) {
  run_with_loader([&](Loader& loader) { loader.describe_machine = std::move(describe); });
}

std::string how_to_get_cudart() {
  return with_loader(
      [](Loader& loader) { return advice_beside_builtin(loader.search_for(Component::runtime)); });
}

Result<std::vector<Candidate>> nvrtc_choices() {
  return with_loader([](Loader& loader) -> Result<std::vector<Candidate>> {
    const Search& search = loader.search_for(Component::nvrtc);
    if (search.best() == nullptr) return not_found(search);
    std::vector<Candidate> choices;
    for (const Verdict& verdict : search.verdicts) {
      if (verdict.usable) choices.push_back(verdict.finding.candidate);
    }
    return choices;
  });
}

Result<const LoadedLibrary*> open_nvrtc(const Candidate& candidate) {
  const LoadedLibrary* library = loaded(Component::nvrtc);
  if (library != nullptr && library->candidate.path == candidate.path) return library;
  return with_loader([&](Loader& loader) { return loader.open_nvrtc(candidate.path); });
}

discovery::Headers headers_of(const Candidate& nvrtc) {
  return with_loader([&](Loader& loader) { return loader.headers_of(nvrtc); });
}

std::vector<std::string> device_runtimes(const Candidate& nvrtc) {
  return with_loader([&](Loader& loader) { return loader.device_runtimes(nvrtc); });
}

bool is_nvrtc_shut_down() noexcept {
  return nvrtc_shut_down;
}

}  // namespace hitch::loader
