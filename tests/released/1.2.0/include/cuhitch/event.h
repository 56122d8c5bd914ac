#ifndef CUHITCH_EVENT_H
#define CUHITCH_EVENT_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum {
  CUHITCH_EVENT_BLOCKING = 1,
  CUHITCH_EVENT_DISABLE_TIMING = 2
};
CUHITCH_API cuhitch_status cuhitch_event_create(uint32_t flags, cuhitch_event* event);
CUHITCH_API cuhitch_status cuhitch_event_destroy(cuhitch_event event);
CUHITCH_API cuhitch_status cuhitch_event_get_native(cuhitch_event event, void** native);
CUHITCH_API cuhitch_status cuhitch_event_record(cuhitch_event event, cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_event_query(cuhitch_event event, int32_t* done);
CUHITCH_API cuhitch_status cuhitch_event_synchronize(cuhitch_event event);
CUHITCH_API cuhitch_status cuhitch_event_elapsed_time(cuhitch_event start, cuhitch_event end,
                                                      float* milliseconds);
CUHITCH_END_DECLARATIONS
#endif
