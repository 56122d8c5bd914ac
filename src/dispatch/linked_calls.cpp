// Binds the calls of a program that was built on NVIDIA's headers, and linked through a toolkit
// root. Under the soname that it was built for, it gets what the system loader would give it.
#include <cuhitch/library.h>

#include <algorithm>

#include "discovery/library_name.hpp"
#include "dispatch/binding.hpp"
#include "dispatch/runtime_error.hpp"
#include "dispatch/stub.hpp"
#include "dispatch/tables.hpp"
#include "loader/configuration.hpp"
#include "status/arguments.hpp"
#include "status/codes.hpp"
#include "status/guard.hpp"

namespace hitch::dispatch {
namespace {

using discovery::LibraryName;
using loader::LoadedLibrary;

bool has_one_soname(Component component) {
  const auto names = discovery::usual_names(component, platform::System::linux_gnu);
  return std::ranges::count(names, names.front()) == std::ssize(names);
}

bool is_built_for(const LibraryName& built, const LoadedLibrary& library) {
  return library.candidate.version.major == built.version.major || library.candidate.is_builtin() ||
         has_one_soname(built.component);
}

bool is_mirrored(Component component) {
  return row_of(component).absent_library_code != 0;
}

// Null leaves the call to the mirror, which adapts it, logs it or says why it fails.
void* beside_stand_in(const LibraryName& built, const char* symbol, bool has_mirrors_shape) {
  const auto loaded = loader::load(built.component);
  if (!loaded || (has_mirrors_shape && is_tracing())) return nullptr;
  // Every call of cudart's fails then, and the mirror leaves a last error.
  if (built.component == Component::runtime && loader::loaded(Component::driver) == nullptr &&
      has_mirrors_shape)
    return nullptr;
  void* const address = (*loaded)->library.symbol(symbol);
  if (is_built_for(built, **loaded)) return address;
  const std::optional<Slot> slot = has_mirrors_shape ? find_slot(symbol) : std::nullopt;
  return slot && reinterpret_cast<void*>(try_bind(*slot)) == address ? address : nullptr;
}

Result<void*> symbol_in(const LoadedLibrary& library, const char* symbol) {
  if (library.candidate.is_builtin()) return needs_cudart();
  if (void* address = library.library.symbol(symbol)) return address;
  return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "this ", row_of(library.candidate.component).title,
              " lacks it; ", describe_loaded(library),
              "; install the release that the program was built with");
}

// What nvcc writes into a program keeps its meaning in later majors, and has none in earlier ones.
Result<void*> entry_point_of_nvcc(const LibraryName& built, const char* symbol) {
  auto loaded = loader::load_again(Component::runtime, built.version.major);
  if (!loaded) loaded = loader::load(Component::runtime);
  if (loaded &&
      (is_built_for(built, **loaded) || (*loaded)->candidate.version.major > built.version.major))
    return symbol_in(**loaded, symbol);
  return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, "a kernel that nvcc compiled needs NVIDIA's cudart ",
              built.version.major, " or newer; ",
              loaded ? describe_loaded(**loaded) : std::string(loaded.failure().message()));
}

Result<void*> under_own_soname(const LibraryName& built, const char* soname, const char* symbol) {
  const bool takes_any = is_mirrored(built.component) || has_one_soname(built.component);
  const auto loaded = takes_any ? loader::load(built.component)
                                : loader::load_again(built.component, built.version.major);
  if (!loaded) {
    return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, "needs ", soname, ": ",
                loaded.failure().message());
  }
  if (is_built_for(built, **loaded)) return symbol_in(**loaded, symbol);
  return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "the program was built for ", soname,
              ", and no other major is known to take the same arguments; ",
              describe_loaded(**loaded), "; install that ", row_of(built.component).title,
              ", and set CUHITCH_CUDA_VERSION if another one is chosen");
}

// cudaGetLastError is the only way to learn that a <<< >>> failed.
Failure as_runtime_error(const Failure& failure) {
  const int code = absent_code(Slot::cudaLaunchKernel);
  set_own_runtime_error(code);
  return fail(make_status(CUHITCH_DOMAIN_RUNTIME, code), failure.message());
}

Result<void*> bind_linked(const char* soname, const char* symbol, std::int32_t shape) {
  const auto built = discovery::parse_library_name(soname, platform::System::linux_gnu);
  if (!built || built->is_builtins) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "soname is \"", soname,
                "\", which is no library that cuhitch ", cuhitch_version(), " knows");
  }
  if (shape == CUHITCH_SHAPE_ADAPTED || shape == CUHITCH_SHAPE_MIRRORED)
    return beside_stand_in(*built, symbol, shape == CUHITCH_SHAPE_MIRRORED);
  if (shape != CUHITCH_SHAPE_OWN)
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "shape is ", shape, "; pass a CUHITCH_SHAPE_");
  if (built->component != Component::runtime) return under_own_soname(*built, soname, symbol);
  auto bound = std::string_view(symbol).starts_with("__cuda")
                   ? entry_point_of_nvcc(*built, symbol)
                   : under_own_soname(*built, soname, symbol);
  if (!bound) return as_runtime_error(bound.failure());
  return bound;
}

}  // namespace
}  // namespace hitch::dispatch

cuhitch_status cuhitch_library_bind(const char* soname, const char* symbol, int32_t shape,
                                    void** address) {
  // The last error names the call that the program made.
  return hitch::guard(symbol != nullptr ? symbol : __func__, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(address, "address"));
    HITCH_TRY(hitch::require(soname, "soname"));
    HITCH_TRY(hitch::require(symbol, "symbol"));
    HITCH_LET(bound, hitch::dispatch::bind_linked(soname, symbol, shape));
    *address = bound;
    return {};
  });
}
