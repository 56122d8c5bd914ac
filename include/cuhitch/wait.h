/** @file
 * Waits with a time limit, for a caller that must see to signals or to other tasks in between. Each
 * writes 1 once the work is done, and 0 if the time ran out. A limit of 0 only asks. */
#ifndef CUHITCH_WAIT_H
#define CUHITCH_WAIT_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** As the _synchronize function of a stream or an event. For a buffer, it waits for the default
 * stream of its context, as a blocking copy would. Blocks. */
CUHITCH_API cuhitch_status cuhitch_wait_for(uint64_t handle, uint32_t milliseconds, int32_t* done);

/** As cuhitch_device_synchronize. The limit may not hold for work that other libraries have queued
 * on non-blocking streams. Blocks. */
CUHITCH_API cuhitch_status cuhitch_wait_for_device(int32_t device, uint32_t milliseconds,
                                                   int32_t* done);

CUHITCH_END_DECLARATIONS

#endif
