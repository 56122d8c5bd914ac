#include <cuhitch/library.h>

#include "api/abi_version.hpp"
#include "dispatch/binding.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"
#include "status/log.hpp"

using hitch::Result;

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
    *address = loaded->library.symbol(symbol);
    if (*address != nullptr) return {};
    return hitch::fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "the library has no symbol ", symbol, "; ",
                       hitch::dispatch::describe_loaded(*loaded),
                       "; give the exact name, with any suffix such as _v2");
  });
}

cuhitch_status cuhitch_log_set(uint32_t flags) {
  return hitch::guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::require_known_flags(flags, CUHITCH_LOG_SEARCH | CUHITCH_LOG_CALLS));
    hitch::set_logging(flags);
    hitch::dispatch::restart_slots();
    return {};
  });
}

int32_t cuhitch_abi_version() {
  return HITCH_ABI_VERSION;
}
