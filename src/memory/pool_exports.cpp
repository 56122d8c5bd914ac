#include <cuhitch/buffer.h>
#include <cuhitch/pool.h>

#include "dispatch/calls.hpp"
#include "lifetime/lifetime.hpp"
#include "memory/native_pools.hpp"
#include "memory/pool.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::clear_output;
using hitch::fail;
using hitch::guard;
using hitch::Result;
using hitch::device::Effort;
using hitch::device::Pool;

namespace {

// Publishes the pool that `obtain` writes.
template <class Obtain>
Result<> publish_pool(std::int32_t device, cuhitch_pool* output, const Obtain& obtain) {
  HITCH_TRY(clear_output(output, "pool"));
  HITCH_LET(scope, hitch::device::ContextScope::enter_on(device));
  HITCH_TRY(collect(scope.context(), Effort::pools));
  auto pool = std::make_unique<Pool>(scope.context());
  HITCH_TRY(obtain(*pool));
  return hitch::publish(std::move(pool), output);
}

template <class Work>
Result<> with_pool(cuhitch_pool handle, const Work& work) {
  HITCH_LET(pool, hitch::lease<Pool>(handle));
  const auto scope = pool->enter();
  if (!scope) return scope.failure();
  // Otherwise the pool would count garbage as used.
  HITCH_TRY(collect(pool->context(), Effort::pools));
  return work(*pool);
}

Result<CUmemPool_attribute> known_attribute(std::int32_t attribute) {
  if (attribute < CUHITCH_POOL_REUSE_FOLLOW_EVENT_DEPENDENCIES ||
      attribute > CUHITCH_POOL_USED_HIGH) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "there is no pool attribute ", attribute,
                "; use a CUHITCH_POOL_ constant");
  }
  return static_cast<CUmemPool_attribute>(attribute);
}

Result<> require_settable(std::int32_t attribute, std::uint64_t value) {
  if (attribute == CUHITCH_POOL_RESERVED_CURRENT || attribute == CUHITCH_POOL_USED_CURRENT) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "pool attribute ", attribute, " is read-only");
  }
  const bool is_switch = attribute < CUHITCH_POOL_RELEASE_THRESHOLD;
  if (attribute == CUHITCH_POOL_RELEASE_THRESHOLD || value <= (is_switch ? 1U : 0U)) return {};
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "pool attribute ", attribute, " can only be set to ",
              is_switch ? "0 or 1" : "0", ", not to ", value);
}

}  // namespace

cuhitch_status cuhitch_pool_create(int32_t device, cuhitch_pool* pool) {
  return guard(__func__, [&] {
    return publish_pool(device, pool, [&](Pool& made) -> Result<> {
      HITCH_LET(native, hitch::device::obtain_pool(device));
      made.native = native;
      made.is_owned = true;
      return {};
    });
  });
}

cuhitch_status cuhitch_pool_get_default(int32_t device, cuhitch_pool* pool) {
  return guard(__func__, [&] {
    return publish_pool(device, pool, [&](Pool& made) {
      return HITCH_DRIVER(cuDeviceGetDefaultMemPool, &made.native, device);
    });
  });
}

cuhitch_status cuhitch_pool_destroy(cuhitch_pool pool) {
  return hitch::guard_release([&] { return hitch::destroy<Pool>(pool); });
}

cuhitch_status cuhitch_pool_get_native(cuhitch_pool pool, void** native) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(native, "native"));
    return with_pool(pool, [&](const Pool& held) {
      *native = held.native;
      return Result<>();
    });
  });
}

cuhitch_status cuhitch_pool_set_current(cuhitch_pool pool) {
  return guard(__func__, [&] {
    return with_pool(pool, [](const Pool& held) {
      return hitch::device::make_pool_current(held.context().device, held.native);
    });
  });
}

// The driver takes some attributes as 4 bytes and some as 8. Every host is little-endian, so one
// zeroed 8-byte number serves for both.
cuhitch_status cuhitch_pool_get_attribute(cuhitch_pool pool, int32_t attribute, uint64_t* value) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(value, "value"));
    HITCH_LET(known, known_attribute(attribute));
    return with_pool(pool, [&](const Pool& held) {
      return HITCH_DRIVER(cuMemPoolGetAttribute, held.native, known, value);
    });
  });
}

cuhitch_status cuhitch_pool_set_attribute(cuhitch_pool pool, int32_t attribute, uint64_t value) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(known, known_attribute(attribute));
    HITCH_TRY(require_settable(attribute, value));
    return with_pool(pool, [&](const Pool& held) {
      return HITCH_DRIVER(cuMemPoolSetAttribute, held.native, known, &value);
    });
  });
}

cuhitch_status cuhitch_pool_trim(cuhitch_pool pool, uint64_t keep_size) {
  return guard(__func__, [&] {
    return with_pool(pool, [&](const Pool& held) {
      return HITCH_DRIVER(cuMemPoolTrimTo, held.native, keep_size);
    });
  });
}

cuhitch_status cuhitch_buffer_create_async(cuhitch_pool pool, uint64_t size, cuhitch_stream stream,
                                           cuhitch_buffer* buffer) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(buffer, "buffer"));
    return hitch::device::create_pool_buffer(pool, size, stream, buffer);
  });
}
