#ifndef CUHITCH_WAIT_H
#define CUHITCH_WAIT_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
CUHITCH_API cuhitch_status cuhitch_wait_for(uint64_t handle, uint32_t milliseconds, int32_t* done);
CUHITCH_API cuhitch_status cuhitch_wait_for_device(int32_t device, uint32_t milliseconds,
                                                   int32_t* done);
CUHITCH_END_DECLARATIONS
#endif
