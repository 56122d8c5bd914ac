#ifndef CUHITCH_POOL_H
#define CUHITCH_POOL_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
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
CUHITCH_API cuhitch_status cuhitch_pool_create(int32_t device, cuhitch_pool* pool);
CUHITCH_API cuhitch_status cuhitch_pool_get_default(int32_t device, cuhitch_pool* pool);
CUHITCH_API cuhitch_status cuhitch_pool_destroy(cuhitch_pool pool);
CUHITCH_API cuhitch_status cuhitch_pool_get_native(cuhitch_pool pool, void** native);
CUHITCH_API cuhitch_status cuhitch_pool_set_current(cuhitch_pool pool);
CUHITCH_API cuhitch_status cuhitch_pool_get_attribute(cuhitch_pool pool, int32_t attribute,
                                                      uint64_t* value);
CUHITCH_API cuhitch_status cuhitch_pool_set_attribute(cuhitch_pool pool, int32_t attribute,
                                                      uint64_t value);
CUHITCH_API cuhitch_status cuhitch_pool_trim(cuhitch_pool pool, uint64_t keep_size);
CUHITCH_END_DECLARATIONS
#endif
