#include <cuhitch/library.h>

#include "api/abi_version.hpp"
#include "dispatch/binding.hpp"
#include "dispatch/tables.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"
#include "status/log.hpp"

using hitch::Result;

namespace {

// Its functions have the mirror's prototypes.
Result<> get_builtin_symbol(const char* symbol, void** address) {
  namespace dispatch = hitch::dispatch;
  const auto slot = dispatch::find_slot(symbol);
  const bool is_runtimes =
      slot && dispatch::export_of(*slot).component == hitch::Component::runtime;
  const Result<dispatch::Address> bound =
      is_runtimes ? dispatch::bind(*slot) : dispatch::needs_cudart();
  if (!bound) return hitch::fail(bound.failure().status(), symbol, " ", bound.failure().message());
  *address = reinterpret_cast<void*>(*bound);
  return {};
}

}  // namespace

int32_t cuhitch_has_function(const char* name) {
  const auto slot = hitch::dispatch::find_slot(name != nullptr ? name : "");
  return slot && hitch::dispatch::try_bind(*slot) != nullptr ? 1 : 0;
}

cuhitch_status cuhitch_library_get_symbol(int32_t library, const char* symbol, void** address) {
  return hitch::guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(address, "address"));
    HITCH_TRY(hitch::require(symbol, "symbol"));
    HITCH_LET(component, hitch::loader::component_of(library));
    HITCH_LET(loaded, hitch::loader::load(component));
    if (loaded->candidate.is_builtin()) return get_builtin_symbol(symbol, address);
    *address = loaded->library.symbol(symbol);
    if (*address != nullptr) return {};
    return hitch::fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "the library has no symbol ", symbol, "; ",
                       hitch::dispatch::describe_loaded(*loaded),
                       "; give the exact name, with any suffix such as _v2");
  });
}

cuhitch_status cuhitch_log_set(uint32_t flags) {
  return hitch::guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::require_known_flags(flags, hitch::all_log_topics));
    hitch::set_logging(flags);
    hitch::dispatch::restart_slots();
    return {};
  });
}

int32_t cuhitch_abi_version() {
  return HITCH_ABI_VERSION;
}
