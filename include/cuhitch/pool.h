/** @file
 * Memory pools, from which cuhitch_buffer_create_async allocates. On a driver older than CUDA 11.2
 * these calls fail with CUHITCH_ERROR_FUNCTION_NOT_FOUND. */
#ifndef CUHITCH_POOL_H
#define CUHITCH_POOL_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Attributes. The first three are 1 or 0, the rest are bytes. The two _CURRENT ones are read-only,
 * and the two _HIGH ones can only be set to 0. Those four need a driver for CUDA 11.3. */
enum CUHITCH_INT32 {
  CUHITCH_POOL_REUSE_FOLLOW_EVENT_DEPENDENCIES = 1,
  CUHITCH_POOL_REUSE_ALLOW_OPPORTUNISTIC = 2,
  CUHITCH_POOL_REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3,
  CUHITCH_POOL_RELEASE_THRESHOLD = 4,
  CUHITCH_POOL_RESERVED_CURRENT = 5,
  CUHITCH_POOL_RESERVED_HIGH = 6,
  CUHITCH_POOL_USED_CURRENT = 7,
  CUHITCH_POOL_USED_HIGH = 8
};

/** Creates an empty pool of the device's memory. Only that device's kernels can reach it. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_pool_create(int32_t device, cuhitch_pool* pool);

/** A new handle for the device's default pool. Destroying the handle leaves the pool. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_pool_get_default(int32_t device, cuhitch_pool* pool);

/** Buffers from the pool stay valid. If it was its device's current pool, the default one is again.
 * May block. */
CUHITCH_API cuhitch_status cuhitch_pool_destroy(cuhitch_pool pool);

/** The pool as NVIDIA's libraries know it. The handle keeps owning it. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_pool_get_native(cuhitch_pool pool, void** native);

/** Makes this the current pool of its device, for the whole process. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_pool_set_current(cuhitch_pool pool);

/** Reads a CUHITCH_POOL_ attribute. An unknown one is CUHITCH_ERROR_INVALID_ARGUMENT. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_pool_get_attribute(cuhitch_pool pool, int32_t attribute,
                                                      uint64_t* value);

/** Sets an attribute. An unknown or read-only one is CUHITCH_ERROR_INVALID_ARGUMENT, and a value
 * that it cannot have is CUHITCH_ERROR_OUT_OF_RANGE. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_pool_set_attribute(cuhitch_pool pool, int32_t attribute,
                                                      uint64_t value);

/** Gives unused memory back to the device, down to keep_size bytes. May block. */
CUHITCH_API cuhitch_status cuhitch_pool_trim(cuhitch_pool pool, uint64_t keep_size);

CUHITCH_END_DECLARATIONS

#endif
