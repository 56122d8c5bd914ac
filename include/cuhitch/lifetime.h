/** @file
 * Lifetimes, for a language with a garbage collector and for any code that must not wait: "this is
 * garbage", and "tell me when I may let go of this".
 *
 * A token is any number that stands for something of the caller's, such as an object's address.
 * After each successful cuhitch_keep_ call, cuhitch_collect gives the token back once, to whoever
 * names the same keeper. A keeper is any number of the caller's own, such as a static's address. */
#ifndef CUHITCH_LIFETIME_H
#define CUHITCH_LIFETIME_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Ends a handle of any kind, as its _destroy function does, but leaves what it stood for to be
 * reused or released once no work and no graph needs it. The memory of a wrapped or registered
 * buffer must outlive that: see cuhitch_keep_for_buffer. Accepts 0, and leaves cuhitch_last_error()
 * alone. It waits for queued work only to unpin a registered buffer, or if garbage would otherwise
 * hold more than an eighth of the device's memory. May block. */
CUHITCH_API cuhitch_status cuhitch_drop(uint64_t handle);

/** As cuhitch_drop, for a caller that holds an interpreter's lock. Where that might wait, this does
 * nothing and returns CUHITCH_ERROR_WOULD_BLOCK. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_try_drop(uint64_t handle);

/** Keeps the token until the work now queued on the stream is done. If the stream is capturing,
 * keeps it for as long as the graph lives, whoever captures it. The subject is the kernel or buffer
 * of the call that queued the work, and says whose default stream 0 is; it may be 0. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_keep_for_work(uint64_t subject, cuhitch_stream stream,
                                                 uint64_t keeper, uint64_t token);

/** Keeps the token until a wrapped or registered buffer is destroyed or dropped, and no work and no
 * graph uses its memory. Any other buffer, or a second token, is CUHITCH_ERROR_INVALID_ARGUMENT.
 * Never blocks. */
CUHITCH_API cuhitch_status cuhitch_keep_for_buffer(cuhitch_buffer buffer, uint64_t keeper,
                                                   uint64_t token);

/** Writes up to `capacity` of the keeper's tokens that are no longer kept, and their number. Spoils
 * no capture, and leaves cuhitch_last_error() alone. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_collect(uint64_t keeper, uint64_t* tokens, uint64_t capacity,
                                           uint64_t* count);

/** Waits until cuhitch_collect has a token for the keeper and writes 1, or writes 0 when the time
 * is up. With this, a thread of the caller's lets go of things as soon as their work is done.
 * Blocks. */
CUHITCH_API cuhitch_status cuhitch_wait_for_tokens(uint64_t keeper, uint32_t milliseconds,
                                                   int32_t* done);

CUHITCH_END_DECLARATIONS

#endif
