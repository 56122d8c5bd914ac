#ifndef CUHITCH_DEVICE_H
#define CUHITCH_DEVICE_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum {
  CUHITCH_DEVICE_SCHEDULE_AUTO = 0,
  CUHITCH_DEVICE_SCHEDULE_SPIN = 1,
  CUHITCH_DEVICE_SCHEDULE_YIELD = 2,
  CUHITCH_DEVICE_SCHEDULE_BLOCKING_SYNC = 4,
  CUHITCH_DEVICE_MAP_HOST = 8,
  CUHITCH_DEVICE_LOCAL_MEMORY_RESIZE = 16
};
typedef struct cuhitch_device_info {
  uint32_t struct_size;
  int32_t index;
  char name[256];
  uint8_t uuid[16];
  uint64_t total_memory;
  int32_t compute_major;
  int32_t compute_minor;
  int32_t multiprocessor_count;
  int32_t warp_size;
  int32_t max_threads_per_block;
  int32_t max_threads_per_multiprocessor;
  int32_t max_block[3];
  int32_t max_grid[3];
  int32_t registers_per_block;
  int32_t shared_memory_per_block;
  int32_t shared_memory_per_block_opt_in;
  int32_t shared_memory_per_multiprocessor;
  int32_t constant_memory;
  int32_t l2_cache_size;
  int32_t clock_khz;
  int32_t memory_clock_khz;
  int32_t memory_bus_bits;
  int32_t pci_domain;
  int32_t pci_bus;
  int32_t pci_device;
  int32_t compute_mode;
  int32_t integrated;
  int32_t ecc_enabled;
  int32_t supports_managed_memory;
  int32_t supports_concurrent_managed_access;
  int32_t supports_pools;
} cuhitch_device_info;
CUHITCH_API cuhitch_status cuhitch_device_is_available(int32_t* available);
CUHITCH_API cuhitch_status cuhitch_device_count(int32_t* count);
CUHITCH_API cuhitch_status cuhitch_device_get_current(int32_t* device);
CUHITCH_API cuhitch_status cuhitch_device_set_current(int32_t device);
CUHITCH_API cuhitch_status cuhitch_device_get_context(int32_t device, void** native);
CUHITCH_API cuhitch_status cuhitch_device_get_info(int32_t device, cuhitch_device_info* info);
CUHITCH_API cuhitch_status cuhitch_device_get_attribute(int32_t device, int32_t attribute,
                                                        int32_t* value);
CUHITCH_API cuhitch_status cuhitch_device_get_flags(int32_t device, uint32_t* flags);
CUHITCH_API cuhitch_status cuhitch_device_set_flags(int32_t device, uint32_t flags);
CUHITCH_API cuhitch_status cuhitch_device_get_memory(int32_t device, uint64_t* free_size,
                                                     uint64_t* total_size);
CUHITCH_API cuhitch_status cuhitch_device_get_held_memory(int32_t device, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_device_trim(int32_t device);
CUHITCH_API cuhitch_status cuhitch_device_synchronize(int32_t device);
CUHITCH_API cuhitch_status cuhitch_device_reset(int32_t device);
CUHITCH_API cuhitch_status cuhitch_device_can_access_peer(int32_t device, int32_t peer,
                                                          int32_t* possible);
CUHITCH_API cuhitch_status cuhitch_device_set_peer_access(int32_t device, int32_t peer,
                                                          int32_t enabled);
CUHITCH_END_DECLARATIONS
#endif
