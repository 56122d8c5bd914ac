/** @file
 * Memory by bare address, whoever allocated it. Nothing here can check a length: prefer buffers. */
#ifndef CUHITCH_MEMORY_H
#define CUHITCH_MEMORY_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Kinds of memory. */
enum CUHITCH_INT32 {
  /** Ordinary host memory, or an address that the driver does not know. */
  CUHITCH_MEMORY_HOST = 0,
  CUHITCH_MEMORY_DEVICE = 1,
  /** Moves between host and device on demand. On a device without concurrent managed access, the
   * host must not touch it while any kernel runs. */
  CUHITCH_MEMORY_MANAGED = 2,
  /** Host memory that is locked in place, so that the device can reach it. */
  CUHITCH_MEMORY_PINNED = 3
};

/** What an address is. */
typedef struct cuhitch_memory_info {
  uint32_t struct_size;
  int32_t kind;
  /** -1 for CUHITCH_MEMORY_HOST. */
  int32_t device;
  /** The address as a kernel and as the host use it; null for one that cannot. */
  void* device_address;
  void* host_address;
  /** The range of memory that holds the address, or null and 0 if it is not known. */
  void* range_start;
  uint64_t range_size;
} cuhitch_memory_info;

/** Says what an address is. An unknown one is CUHITCH_MEMORY_HOST, not a failure. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_memory_get_info(const void* address, cuhitch_memory_info* info);

/** Copies in whichever direction the addresses imply, after the default stream's work, and waits
 * until the bytes have arrived. Ranges that overlap are CUHITCH_ERROR_INVALID_ARGUMENT. Blocks. */
CUHITCH_API cuhitch_status cuhitch_memory_copy(void* destination, const void* source,
                                               uint64_t size);

/** Queues cuhitch_memory_copy on a stream. The caller keeps both ranges alive until it is done. It
 * waits in the same cases as cuhitch_buffer_write_async. May block. */
CUHITCH_API cuhitch_status cuhitch_memory_copy_async(void* destination, const void* source,
                                                     uint64_t size, cuhitch_stream stream);

/** Sets every byte of memory that the device can reach. Blocks. */
CUHITCH_API cuhitch_status cuhitch_memory_fill(void* destination, uint8_t value, uint64_t size);

/** Queues cuhitch_memory_fill on a stream. Blocks only if the queue is full. */
CUHITCH_API cuhitch_status cuhitch_memory_fill_async(void* destination, uint8_t value,
                                                     uint64_t size, cuhitch_stream stream);

CUHITCH_END_DECLARATIONS

#endif
