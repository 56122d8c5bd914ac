#ifndef CUHITCH_CACHE_H
#define CUHITCH_CACHE_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
typedef struct cuhitch_cache_info {
  uint32_t struct_size;
  int32_t trusted;
  uint64_t max_mb;
  uint64_t entry_count;
  uint64_t size;
} cuhitch_cache_info;
CUHITCH_API cuhitch_status cuhitch_cache_set_dir(const char* path);
CUHITCH_API cuhitch_status cuhitch_cache_get_dir(char* out, uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_cache_set_max_mb(uint64_t max_mb);
CUHITCH_API cuhitch_status cuhitch_cache_get_info(cuhitch_cache_info* info);
CUHITCH_API cuhitch_status cuhitch_cache_clear(void);
CUHITCH_END_DECLARATIONS
#endif
