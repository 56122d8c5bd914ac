#ifndef CUHITCH_MEMORY_H
#define CUHITCH_MEMORY_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum CUHITCH_INT32 {
  CUHITCH_MEMORY_HOST = 0,
  CUHITCH_MEMORY_DEVICE = 1,
  CUHITCH_MEMORY_MANAGED = 2,
  CUHITCH_MEMORY_PINNED = 3
};
typedef struct cuhitch_memory_info {
  uint32_t struct_size;
  int32_t kind;
  int32_t device;
  void* device_address;
  void* host_address;
  void* range_start;
  uint64_t range_size;
} cuhitch_memory_info;
CUHITCH_API cuhitch_status cuhitch_memory_get_info(const void* address, cuhitch_memory_info* info);
CUHITCH_API cuhitch_status cuhitch_memory_copy(void* destination, const void* source,
                                               uint64_t size);
CUHITCH_API cuhitch_status cuhitch_memory_copy_async(void* destination, const void* source,
                                                     uint64_t size, cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_memory_fill(void* destination, uint8_t value, uint64_t size);
CUHITCH_API cuhitch_status cuhitch_memory_fill_async(void* destination, uint8_t value,
                                                     uint64_t size, cuhitch_stream stream);
CUHITCH_END_DECLARATIONS
#endif
