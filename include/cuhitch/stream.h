/** @file
 * Streams. Wherever one is taken, 0 is the default stream: that of the context of the call's other
 * object if it has one, otherwise of the thread's context. */
#ifndef CUHITCH_STREAM_H
#define CUHITCH_STREAM_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Flags for a stream. */
enum {
  /** The stream does not wait for the default stream, nor the default stream for it. */
  CUHITCH_STREAM_NON_BLOCKING = 1
};

/** A stream's device and settings. */
typedef struct cuhitch_stream_info {
  uint32_t struct_size;
  int32_t device;
  /** Both are 0 for a wrapped stream while it is capturing, since the driver then does not tell. */
  uint32_t flags;
  int32_t priority;
  /** 1 while work queued here is recorded into a graph, or would spoil such a recording; else 0. */
  int32_t capturing;
} cuhitch_stream_info;

/** Creates a stream. The device prefers kernels of a lower priority number; 0 is the usual one, and
 * the driver clamps the number to the device's range. May block. */
CUHITCH_API cuhitch_status cuhitch_stream_create(uint32_t flags, int32_t priority,
                                                 cuhitch_stream* stream);

/** Makes a handle for another library's stream, which that library keeps owning. A native stream
 * cannot be checked: it must be real, and outlive every use of the handle. NVIDIA's default streams
 * 0, 1 (legacy) and 2 (per thread) are taken as those of the thread's context. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_stream_wrap(void* native, cuhitch_stream* stream);

/** Work already queued still runs. Ends a capture on a stream that is not wrapped, and then waits
 * if that unloads code: see cuhitch_module_destroy. May block. */
CUHITCH_API cuhitch_status cuhitch_stream_destroy(cuhitch_stream stream);

/** The stream as NVIDIA's libraries know it. The handle keeps owning it. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_stream_get_native(cuhitch_stream stream, void** native);

/** Describes a stream. Unlike a query or a wait, it does not spoil a capture. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_stream_get_info(cuhitch_stream stream,
                                                   cuhitch_stream_info* info);

/** Writes 1 if all queued work is done, and 0 if not yet. A failure is a failure, never "not yet".
 * Never blocks. */
CUHITCH_API cuhitch_status cuhitch_stream_query(cuhitch_stream stream, int32_t* done);

/** Waits until all queued work is done. Reports a kernel's fault. Blocks. */
CUHITCH_API cuhitch_status cuhitch_stream_synchronize(cuhitch_stream stream);

/** Makes later work on the stream wait for the event's latest record, on whichever device. With 0,
 * the default streams of both the event's context and the thread's wait. Blocks only if the queue
 * is full. */
CUHITCH_API cuhitch_status cuhitch_stream_wait_event(cuhitch_stream stream, cuhitch_event event);

/** Makes later work on the stream wait for what is now queued on the other. A 0 is the default
 * stream of the other one's context. It does nothing where the wait would spoil a capture: recorded
 * work cannot wait for work that runs, nor the default stream for recorded work. Blocks only if the
 * queue is full. */
CUHITCH_API cuhitch_status cuhitch_stream_wait_stream(cuhitch_stream stream, cuhitch_stream other);

CUHITCH_END_DECLARATIONS

#endif
