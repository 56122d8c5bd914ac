#ifndef CUHITCH_ON_DEVICE_H
#define CUHITCH_ON_DEVICE_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
CUHITCH_API cuhitch_status cuhitch_buffer_create_on(int32_t device, int32_t kind, uint64_t size,
                                                    uint32_t flags, cuhitch_buffer* buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_register_on(int32_t device, void* host, uint64_t size,
                                                      uint32_t flags, cuhitch_buffer* buffer);
CUHITCH_API cuhitch_status cuhitch_stream_create_on(int32_t device, uint32_t flags,
                                                    int32_t priority, cuhitch_stream* stream);
CUHITCH_API cuhitch_status cuhitch_stream_wrap_on(int32_t device, void* native,
                                                  cuhitch_stream* stream);
CUHITCH_API cuhitch_status cuhitch_event_create_on(int32_t device, uint32_t flags,
                                                   cuhitch_event* event);
CUHITCH_API cuhitch_status cuhitch_linker_create_on(int32_t device, cuhitch_linker* linker);
CUHITCH_API cuhitch_status cuhitch_module_load_program_on(int32_t device, cuhitch_program program,
                                                          cuhitch_module* module);
CUHITCH_API cuhitch_status cuhitch_module_load_image_on(int32_t device, const void* image,
                                                        uint64_t image_size,
                                                        cuhitch_module* module);
CUHITCH_API cuhitch_status cuhitch_module_load_file_on(int32_t device, const char* path,
                                                       cuhitch_module* module);
CUHITCH_END_DECLARATIONS
#endif
