/** @file
 * Events: marks in a stream, to wait for and to time. */
#ifndef CUHITCH_EVENT_H
#define CUHITCH_EVENT_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Flags for an event. */
enum {
  /** A thread that waits for the event sleeps instead of spinning. */
  CUHITCH_EVENT_BLOCKING = 1,
  /** The event is cheaper, and cannot be timed. */
  CUHITCH_EVENT_DISABLE_TIMING = 2
};

/** Creates an event that marks nothing yet. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_event_create(uint32_t flags, cuhitch_event* event);

/** Streams that wait for the event are not affected. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_event_destroy(cuhitch_event event);

/** The event as NVIDIA's libraries know it. The handle keeps owning it. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_event_get_native(cuhitch_event event, void** native);

/** Marks the work queued on the stream so far. A stream of another context is
 * CUHITCH_ERROR_INVALID_ARGUMENT. Blocks only if the queue is full. */
CUHITCH_API cuhitch_status cuhitch_event_record(cuhitch_event event, cuhitch_stream stream);

/** Writes 1 if the marked work is done or none was marked, and 0 if not yet. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_event_query(cuhitch_event event, int32_t* done);

/** Waits until the marked work is done. Reports a kernel's fault. Blocks. */
CUHITCH_API cuhitch_status cuhitch_event_synchronize(cuhitch_event event);

/** The time from one event to another. CUHITCH_ERROR_INVALID_STATE if one is not recorded or not
 * yet done, and CUHITCH_ERROR_INVALID_ARGUMENT if one has no timing or their contexts differ. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_event_elapsed_time(cuhitch_event start, cuhitch_event end,
                                                      float* milliseconds);

CUHITCH_END_DECLARATIONS

#endif
