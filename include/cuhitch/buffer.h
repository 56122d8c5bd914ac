/** @file
 * Buffers: memory that knows its size and its context. A range that does not lie within the buffer
 * is CUHITCH_ERROR_OUT_OF_RANGE, and nothing is touched. An empty buffer or range is valid. */
#ifndef CUHITCH_BUFFER_H
#define CUHITCH_BUFFER_H

#include <cuhitch/memory.h>

CUHITCH_BEGIN_DECLARATIONS

/** Flags for pinned memory. */
enum {
  /** Pinned for every context. */
  CUHITCH_PINNED_PORTABLE = 1,
  /** Kernels can use it in place. */
  CUHITCH_PINNED_MAPPED = 2,
  /** Faster for the device to read, very slow for the host to. Not for registered memory. */
  CUHITCH_PINNED_WRITE_COMBINED = 4
};

/** Flags for an export through DLPack. */
enum {
  CUHITCH_DLPACK_READ_ONLY = 1,
  /** Gives a DLManagedTensor, for a consumer from before DLPack 1.0. */
  CUHITCH_DLPACK_UNVERSIONED = 2,
  /** Calls pinned or managed memory the CPU's. */
  CUHITCH_DLPACK_CPU = 4
};

/** What a buffer is, and where. */
typedef struct cuhitch_buffer_info {
  uint32_t struct_size;
  /** A CUHITCH_MEMORY_ kind. */
  int32_t kind;
  int32_t device;
  /** The address as a kernel and as the host use it; null for one that cannot. */
  void* device_address;
  void* host_address;
  uint64_t size;
} cuhitch_buffer_info;

/** Allocates device, managed or pinned memory, whose content is undefined. Only pinned memory takes
 * flags. Fails with the driver's code 2 when memory runs out. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_create(int32_t kind, uint64_t size, uint32_t flags,
                                                 cuhitch_buffer* buffer);

/** Allocates device memory for work queued on the stream from now on. Pool 0 is the current pool of
 * the stream's device. CUHITCH_ERROR_FUNCTION_NOT_FOUND on a driver older than CUDA 11.2, and
 * CUHITCH_ERROR_INVALID_STATE while the stream is capturing. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_create_async(cuhitch_pool pool, uint64_t size,
                                                       cuhitch_stream stream,
                                                       cuhitch_buffer* buffer);

/** Pins the caller's host memory until the buffer is destroyed. The caller keeps owning it, and
 * keeps it alive that long. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_register(void* host, uint64_t size, uint32_t flags,
                                                   cuhitch_buffer* buffer);

/** Makes a handle for another library's device, managed or pinned memory, which that library keeps
 * owning. Refuses ordinary host memory, and a size that the driver knows to be too large. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_buffer_wrap(void* address, uint64_t size,
                                               cuhitch_buffer* buffer);

/** Makes a handle for a part of a buffer. It owns no memory: once the memory's owner is destroyed,
 * using the view is CUHITCH_ERROR_INVALID_HANDLE. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_view(cuhitch_buffer buffer, uint64_t offset,
                                               uint64_t size, cuhitch_buffer* view);

/** Makes a second handle that keeps the memory alive, even after the buffer is destroyed, for as
 * long as something else uses its address. Wrapped or registered memory is kept only if the buffer
 * has a token already; otherwise the loan is like a view. While a loan of pinned or managed memory
 * lives, unless that is registered, cuhitch_device_reset is refused. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_lend(cuhitch_buffer buffer, cuhitch_buffer* loan);

/** Gives a DLManagedTensorVersioned of CUHITCH_ELEMENT_ elements in C order, which must cover the
 * buffer. It is a loan that ends when the consumer calls its deleter. Waiting for queued work is
 * left to the caller. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_export_dlpack(cuhitch_buffer buffer, int32_t element_type,
                                                        const int64_t* shape, uint32_t rank,
                                                        uint32_t flags, void** tensor);

/** For Python, where such a tensor travels in a capsule. Given the addresses of PyCapsule_IsValid
 * and PyCapsule_GetPointer, gives a destructor that deletes a tensor which nobody has taken. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_dlpack_get_capsule_destructor(void* is_valid, void* get_pointer,
                                                                 void** destructor);

/** Frees or unregisters the memory, if the buffer owns it. Unless it is a view or a module's
 * global, waits until the work queued in its context is done, and what cuhitch has queued in other
 * contexts that used it, without spoiling a capture. Memory that a graph uses stays until the graph
 * goes. cuhitch_drop does not wait. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_destroy(cuhitch_buffer buffer);

/** Destroys a buffer from cuhitch_buffer_create_async without waiting: its memory is freed after
 * the stream's queued work, and what cuhitch has queued on other streams, except a launch without
 * buffers on another library's stream. A buffer from elsewhere, or a bad stream, is refused and the
 * buffer stays usable. While that stream or one of the others is capturing, it may act as
 * cuhitch_buffer_destroy. Like that, it leaves cuhitch_last_error() alone. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_destroy_async(cuhitch_buffer buffer,
                                                        cuhitch_stream stream);

/** Describes a buffer. With its address known, work that cuhitch cannot see may use the memory, so
 * after cuhitch_drop it is not reused, and is freed later. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_get_info(cuhitch_buffer buffer,
                                                   cuhitch_buffer_info* info);

/** As cuhitch_buffer_get_info, but both addresses are null, so the memory can still be reused.
 * Never blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_describe(cuhitch_buffer buffer,
                                                   cuhitch_buffer_info* info);

/** Waits until all work in the buffer's context is done, without spoiling a capture. Blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_synchronize(cuhitch_buffer buffer);

/** Copies host memory into the buffer, after the work on its default stream, and waits until that
 * is done. Ranges that overlap are CUHITCH_ERROR_INVALID_ARGUMENT. Blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_write(cuhitch_buffer buffer, uint64_t offset,
                                                const void* host, uint64_t size);

/** Copies from the buffer to host memory, by the rules of cuhitch_buffer_write. Blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_read(cuhitch_buffer buffer, uint64_t offset, void* host,
                                               uint64_t size);

/** Copies from the source into the buffer, after the work on the default stream of each, by the
 * rules of cuhitch_buffer_write. Blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_copy(cuhitch_buffer buffer, uint64_t offset,
                                               cuhitch_buffer source, uint64_t source_offset,
                                               uint64_t size);

/** Sets every byte of a range, after the work on the buffer's default stream. Blocks. */
CUHITCH_API cuhitch_status cuhitch_buffer_fill(cuhitch_buffer buffer, uint64_t offset,
                                               uint8_t value, uint64_t size);

/** Queues cuhitch_buffer_write on a stream. The caller keeps the host memory alive until the copy
 * is done. A copy to or from host memory that is not pinned may wait for the stream, and one from
 * host memory to host memory waits even if both are pinned. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_write_async(cuhitch_buffer buffer, uint64_t offset,
                                                      const void* host, uint64_t size,
                                                      cuhitch_stream stream);

/** Queues cuhitch_buffer_read on a stream, by the rules of cuhitch_buffer_write_async. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_buffer_read_async(cuhitch_buffer buffer, uint64_t offset,
                                                     void* host, uint64_t size,
                                                     cuhitch_stream stream);

/** Queues cuhitch_buffer_copy on a stream, by the rules of cuhitch_buffer_write_async. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_buffer_copy_async(cuhitch_buffer buffer, uint64_t offset,
                                                     cuhitch_buffer source, uint64_t source_offset,
                                                     uint64_t size, cuhitch_stream stream);

/** Queues cuhitch_buffer_fill on a stream. Blocks only if the queue is full. */
CUHITCH_API cuhitch_status cuhitch_buffer_fill_async(cuhitch_buffer buffer, uint64_t offset,
                                                     uint8_t value, uint64_t size,
                                                     cuhitch_stream stream);

CUHITCH_END_DECLARATIONS

#endif
