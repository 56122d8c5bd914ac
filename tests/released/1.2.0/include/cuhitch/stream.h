#ifndef CUHITCH_STREAM_H
#define CUHITCH_STREAM_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum {
  CUHITCH_STREAM_NON_BLOCKING = 1
};
typedef struct cuhitch_stream_info {
  uint32_t struct_size;
  int32_t device;
  uint32_t flags;
  int32_t priority;
  int32_t capturing;
} cuhitch_stream_info;
CUHITCH_API cuhitch_status cuhitch_stream_create(uint32_t flags, int32_t priority,
                                                 cuhitch_stream* stream);
CUHITCH_API cuhitch_status cuhitch_stream_wrap(void* native, cuhitch_stream* stream);
CUHITCH_API cuhitch_status cuhitch_stream_destroy(cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_stream_get_native(cuhitch_stream stream, void** native);
CUHITCH_API cuhitch_status cuhitch_stream_get_info(cuhitch_stream stream,
                                                   cuhitch_stream_info* info);
CUHITCH_API cuhitch_status cuhitch_stream_query(cuhitch_stream stream, int32_t* done);
CUHITCH_API cuhitch_status cuhitch_stream_synchronize(cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_stream_wait_event(cuhitch_stream stream, cuhitch_event event);
CUHITCH_API cuhitch_status cuhitch_stream_wait_stream(cuhitch_stream stream, cuhitch_stream other);
CUHITCH_END_DECLARATIONS
#endif
