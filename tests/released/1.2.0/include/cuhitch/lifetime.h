#ifndef CUHITCH_LIFETIME_H
#define CUHITCH_LIFETIME_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
CUHITCH_API cuhitch_status cuhitch_drop(uint64_t handle);
CUHITCH_API cuhitch_status cuhitch_try_drop(uint64_t handle);
CUHITCH_API cuhitch_status cuhitch_keep_for_work(uint64_t subject, cuhitch_stream stream,
                                                 uint64_t keeper, uint64_t token);
CUHITCH_API cuhitch_status cuhitch_keep_for_buffer(cuhitch_buffer buffer, uint64_t keeper,
                                                   uint64_t token);
CUHITCH_API cuhitch_status cuhitch_collect(uint64_t keeper, uint64_t* tokens, uint64_t capacity,
                                           uint64_t* count);
CUHITCH_API cuhitch_status cuhitch_wait_for_tokens(uint64_t keeper, uint32_t milliseconds,
                                                   int32_t* done);
CUHITCH_END_DECLARATIONS
#endif
