// The calls about a device that concern what cuhitch holds there.
#include <cuhitch/device.h>

#include "dispatch/calls.hpp"
#include "lifetime/lifetime.hpp"
#include "memory/staging.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::clear_output;
using hitch::guard;
using hitch::Result;
using hitch::device::ContextScope;
using hitch::device::Effort;

cuhitch_status cuhitch_device_get_memory(int32_t device, uint64_t* free_size,
                                         uint64_t* total_size) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(free_size, "free_size"));
    HITCH_TRY(clear_output(total_size, "total_size"));
    HITCH_LET(scope, ContextScope::enter_on(device));
    HITCH_TRY(collect(scope.context(), Effort::idle));
    return HITCH_DRIVER(cuMemGetInfo, free_size, total_size);
  });
}

cuhitch_status cuhitch_device_get_held_memory(int32_t device, uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(size, "size"));
    HITCH_LET(scope, ContextScope::enter_on(device));
    *size = held_size(scope.context());
    return {};
  });
}

cuhitch_status cuhitch_device_trim(int32_t device) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(scope, ContextScope::enter_on(device));
    HITCH_TRY(collect(scope.context(), Effort::everything));
    return hitch::device::release_staging();
  });
}

cuhitch_status cuhitch_device_synchronize(int32_t device) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(scope, ContextScope::enter_on(device));
    return collect(scope.context(), Effort::synchronize);
  });
}
