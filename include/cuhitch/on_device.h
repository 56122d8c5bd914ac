/** @file
 * Creating objects on a device that the call names. Each function is the one without _on, as a
 * thread of that device would call it, and leaves the calling thread's context as it was. They are
 * for runtimes that move a task from thread to thread, as Go's does. The other functions that
 * create something name a device, a stream, an architecture or another object already. */
#ifndef CUHITCH_ON_DEVICE_H
#define CUHITCH_ON_DEVICE_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** As cuhitch_buffer_create. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_create_on(int32_t device, int32_t kind, uint64_t size,
                                                    uint32_t flags, cuhitch_buffer* buffer);

/** As cuhitch_buffer_register. May block. */
CUHITCH_API cuhitch_status cuhitch_buffer_register_on(int32_t device, void* host, uint64_t size,
                                                      uint32_t flags, cuhitch_buffer* buffer);

/** As cuhitch_stream_create. May block. */
CUHITCH_API cuhitch_status cuhitch_stream_create_on(int32_t device, uint32_t flags,
                                                    int32_t priority, cuhitch_stream* stream);

/** As cuhitch_stream_wrap. With a native stream of 0, it gives a handle for the device's default
 * stream, which names the device wherever a stream is taken. May block. */
CUHITCH_API cuhitch_status cuhitch_stream_wrap_on(int32_t device, void* native,
                                                  cuhitch_stream* stream);

/** As cuhitch_event_create. May block. */
CUHITCH_API cuhitch_status cuhitch_event_create_on(int32_t device, uint32_t flags,
                                                   cuhitch_event* event);

/** As cuhitch_linker_create. May block. */
CUHITCH_API cuhitch_status cuhitch_linker_create_on(int32_t device, cuhitch_linker* linker);

/** As cuhitch_module_load_program. Blocks. */
CUHITCH_API cuhitch_status cuhitch_module_load_program_on(int32_t device, cuhitch_program program,
                                                          cuhitch_module* module);

/** As cuhitch_module_load_image. Blocks. */
CUHITCH_API cuhitch_status cuhitch_module_load_image_on(int32_t device, const void* image,
                                                        uint64_t image_size,
                                                        cuhitch_module* module);

/** As cuhitch_module_load_file. Blocks. */
CUHITCH_API cuhitch_status cuhitch_module_load_file_on(int32_t device, const char* path,
                                                       cuhitch_module* module);

CUHITCH_END_DECLARATIONS

#endif
