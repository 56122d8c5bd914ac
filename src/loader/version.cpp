#include "loader/version.hpp"

#include "status/text.hpp"

namespace hitch::loader {
namespace {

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
Flaw call_for_version(const Library& library, Component component, Version& version) {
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
    if (call.form == VersionForm::number) code = reinterpret_cast<int (*)(int*)>(address)(&number);
    if (call.form == VersionForm::result) number = reinterpret_cast<int (*)()>(address)();
    // NCCL counted in thousands up to 2.8.
    const int per_major = component == Component::nccl && number < 10000 ? 1000 : call.per_major;
    answer = {number / per_major, number % per_major / call.per_minor};
  }
  if (code != 0 || answer <= Version{0, 0}) return gave_no_version(call.function, code);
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
  Flaw flaw = call_for_version(library, Component::runtime, version);
  return version.major == 0 ? flaw : Flaw{};
}

// nvJitLink before 12.3 has no function for it, but a symbol for each release up to its own.
Flaw ask_linker(const Library& library, Version& version) {
  if (library.symbol(row_of(Component::nvjitlink).version.function) == nullptr) {
    for (const int minor : {2, 1, 0}) {
      if (library.symbol(concat("__nvJitLinkCreate_12_", minor).c_str()) == nullptr) continue;
      version = {12, minor};
      return {};
    }
  }
  return call_for_version(library, Component::nvjitlink, version);
}

// NVML tells its version only once it has been started, and comes with the driver.
Flaw ask_nvml(const Library& library, Version& version, Version driver) {
  if (library.symbol("nvmlInit_v2") == nullptr) return lacks("nvmlInit_v2");
  if (version.major == 0 || version.major == driver.major) version = driver;
  return {};
}

}  // namespace

Flaw ask_version(const Library& library, Candidate& candidate, Version driver) {
  Version& version = candidate.version;
  if (candidate.component == Component::runtime) return ask_runtime(library, version);
  if (candidate.component == Component::nvjitlink) return ask_linker(library, version);
  if (candidate.component == Component::nvml) return ask_nvml(library, version, driver);
  const char* built_for = row_of(candidate.component).built_for;
  if (void* address = *built_for != '\0' ? library.symbol(built_for) : nullptr) {
    candidate.cuda_major = reinterpret_cast<int (*)()>(address)() / 1000;
  }
  return call_for_version(library, candidate.component, version);
}

}  // namespace hitch::loader
