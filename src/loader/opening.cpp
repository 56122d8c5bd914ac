#include "loader/opening.hpp"

#include "discovery/companions.hpp"
#include "status/text.hpp"

namespace hitch::loader {
namespace {

using discovery::Finding;
using discovery::Flaw;
using platform::Library;

constexpr int stub_library_code = 34;

Flaw lacks(const char* symbol) {
  return {Flaw::Kind::broken, concat("it is another library: it lacks ", symbol)};
}

Flaw gave_no_version(const char* symbol, int code) {
  if (code == stub_library_code) {
    return {Flaw::Kind::stub, "it is a stub, which serves only for linking"};
  }
  return {Flaw::Kind::broken, concat("it tells no version: ", symbol, " returned ", code)};
}

// A library with no such function keeps the version of its file's name.
Flaw ask_version(const Library& library, Component component, Version& version) {
  const VersionCall& call = row_of(component).version;
  if (call.form == VersionForm::none) return {};
  void* const address = library.symbol(call.function);
  if (address == nullptr) return lacks(call.function);
  Version answer;
  int code = 0;
  if (call.form == VersionForm::pair) {
    code = reinterpret_cast<int (*)(int*, int*)>(address)(&answer.major, &answer.minor);
  } else if (call.form == VersionForm::property) {
    const auto get = reinterpret_cast<int (*)(int, int*)>(address);
    code = get(0, &answer.major);
    if (code == 0) code = get(1, &answer.minor);
  } else {
    int number = 0;
    code = reinterpret_cast<int (*)(int*)>(address)(&number);
    answer = {number / call.per_major, number % call.per_major / call.per_minor};
  }
  if (code != 0 || answer.major <= 0) return gave_no_version(call.function, code);
  version = answer;
  return {};
}

// Before CUDA 12, cudaRuntimeGetVersion initialises CUDA.
Flaw ask_runtime(const Library& library, Version& version) {
  const char* symbol = row_of(Component::runtime).version.function;
  if (library.symbol(symbol) == nullptr) return lacks(symbol);
  const bool has_cuda_12_calls = library.symbol("cudaInitDevice") != nullptr;
  if (version.major == 0 && !has_cuda_12_calls) {
    version.major = library.symbol("cudaCtxResetPersistingL2Cache") != nullptr ? 11 : 10;
  }
  if (version.major < 12 && !has_cuda_12_calls) return {};
  Flaw flaw = ask_version(library, Component::runtime, version);
  return version.major == 0 ? flaw : Flaw{};
}

void prepare_nvrtc(Opened& opened, Finding& finding, const discovery::Machine& machine) {
  Candidate& candidate = finding.candidate;
  const Version expected = candidate.version;
  finding.flaw = ask_version(opened.library, Component::nvrtc, candidate.version);
  if (!finding.flaw && candidate.version != expected) find_companions(finding, machine);
  if (finding.flaw || candidate.builtins_path.empty()) return;
  std::string reason;
  if (const auto builtins = Library::open(candidate.builtins_path, reason)) {
    opened.companions.push_back(*builtins);
  } else {
    finding.flaw = {Flaw::Kind::builtins, "the system cannot load its builtins: " + reason};
  }
}

// Without its own compilers a driver still runs cubins, so a failure here is no flaw.
void open_driver_compilers(Opened& opened, const Finding& driver,
                           const discovery::Machine& machine) {
  for (const std::string& path : discovery::driver_compilers(driver, machine)) {
    std::string reason;
    if (const auto library = Library::open(path, reason)) opened.companions.push_back(*library);
  }
}

}  // namespace

void Opened::close() {
  for (Library& companion : companions) companion.close();
  library.close();
}

std::optional<Opened> open_finding(Finding& finding, const discovery::Machine& machine) {
  Candidate& candidate = finding.candidate;
  std::string reason;
  const auto library = Library::open(candidate.path, reason);
  if (!library) {
    finding.flaw = {Flaw::Kind::broken, "the system cannot load it: " + reason};
    return std::nullopt;
  }
  Opened opened{*library, {}};
  if (candidate.component == Component::runtime) {
    finding.flaw = ask_runtime(*library, candidate.version);
  } else if (candidate.component == Component::nvrtc) {
    prepare_nvrtc(opened, finding, machine);
  } else {
    finding.flaw = ask_version(*library, candidate.component, candidate.version);
  }
  if (!finding.flaw && finding.needs_own_compilers) open_driver_compilers(opened, finding, machine);
  if (!finding.flaw) return opened;
  opened.close();
  return std::nullopt;
}

}  // namespace hitch::loader
