/** @file
 * Devices. A device is its index, from 0 to the count less one; any other is
 * CUHITCH_ERROR_OUT_OF_RANGE. */
#ifndef CUHITCH_DEVICE_H
#define CUHITCH_DEVICE_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** How the host waits for a device: one of the first four. The last two are accepted, but NVIDIA
 * has deprecated them: the driver acts as if they were always set. */
enum {
  CUHITCH_DEVICE_SCHEDULE_AUTO = 0,
  CUHITCH_DEVICE_SCHEDULE_SPIN = 1,
  CUHITCH_DEVICE_SCHEDULE_YIELD = 2,
  CUHITCH_DEVICE_SCHEDULE_BLOCKING_SYNC = 4,
  CUHITCH_DEVICE_MAP_HOST = 8,
  CUHITCH_DEVICE_LOCAL_MEMORY_RESIZE = 16
};

/** The same on every CUDA version. Sizes are in bytes; the last five fields are 1 or 0. */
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

/** Writes 1 if a GPU can be used, and otherwise 0. The process can still fork afterwards: until
 * CUDA is initialised, a short-lived child process tries it, and its answer is remembered. If no
 * child can be forked, this initialises CUDA itself. May block. */
CUHITCH_API cuhitch_status cuhitch_device_is_available(int32_t* available);

/** The number of devices. With no driver or no device it fails, and writes 0. May block. */
CUHITCH_API cuhitch_status cuhitch_device_count(int32_t* count);

/** The device of the thread's current context, or 0 if it has none. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_device_get_current(int32_t* device);

/** Makes the device's primary context current in this thread, as cudaSetDevice does. Waits while
 * that context is created. May block. */
CUHITCH_API cuhitch_status cuhitch_device_set_current(int32_t device);

/** A context as NVIDIA's libraries know it: the thread's current one if it is on this device,
 * otherwise the primary one, which is created if need be. The caller does not own it. May block. */
CUHITCH_API cuhitch_status cuhitch_device_get_context(int32_t device, void** native);

/** Describes a device without creating a context on it. May block. */
CUHITCH_API cuhitch_status cuhitch_device_get_info(int32_t device, cuhitch_device_info* info);

/** Any attribute, by the number that NVIDIA gives it. The driver refuses one that it does not know.
 * Never blocks. */
CUHITCH_API cuhitch_status cuhitch_device_get_attribute(int32_t device, int32_t attribute,
                                                        int32_t* value);

/** The CUHITCH_DEVICE_ flags of the primary context, which this does not create. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_device_get_flags(int32_t device, uint32_t* flags);

/** Sets the flags of the primary context, without creating it. Two _SCHEDULE_ flags at once are
 * CUHITCH_ERROR_INVALID_ARGUMENT. May block. */
CUHITCH_API cuhitch_status cuhitch_device_set_flags(int32_t device, uint32_t flags);

/** Free and total memory in bytes, after giving back the idle memory that was kept for reuse.
 * Creates the primary context if need be. May block. */
CUHITCH_API cuhitch_status cuhitch_device_get_memory(int32_t device, uint64_t* free_size,
                                                     uint64_t* total_size);

/** The memory that dropped objects still hold, in the driver's whole pages. Like the next two, it
 * is about the current context if that is on this device, otherwise the primary one. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_device_get_held_memory(int32_t device, uint64_t* size);

/** Gives those back, and the pinned memory through which large copies go. Waits for the work that
 * may be using them. Blocks. */
CUHITCH_API cuhitch_status cuhitch_device_trim(int32_t device);

/** Waits until all work on the device is done: that of the current context if it is on this device,
 * otherwise that of the primary one. Reports a kernel's fault. Blocks. */
CUHITCH_API cuhitch_status cuhitch_device_synchronize(int32_t device);

/** Frees everything in the primary context, other libraries' objects too. Handles into it then fail
 * with CUHITCH_ERROR_CONTEXT_LOST, and can still be destroyed. Fails if a kernel's fault outlasts
 * it. CUHITCH_ERROR_INVALID_STATE while pinned or managed memory is on loan. Blocks. */
CUHITCH_API cuhitch_status cuhitch_device_reset(int32_t device);

/** Writes 1 if kernels on the device can be given access to the peer's memory, otherwise 0. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_device_can_access_peer(int32_t device, int32_t peer,
                                                          int32_t* possible);

/** Gives (1) or takes away (0) that access, one way, between the two primary contexts. It does not
 * cover memory from pools. Asking for what already holds succeeds, and for what is not possible is
 * CUHITCH_ERROR_INVALID_ARGUMENT. May block. */
CUHITCH_API cuhitch_status cuhitch_device_set_peer_access(int32_t device, int32_t peer,
                                                          int32_t enabled);

CUHITCH_END_DECLARATIONS

#endif
