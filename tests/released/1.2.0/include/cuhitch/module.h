#ifndef CUHITCH_MODULE_H
#define CUHITCH_MODULE_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
CUHITCH_API cuhitch_status cuhitch_module_load_program(cuhitch_program program,
                                                       cuhitch_module* module);
CUHITCH_API cuhitch_status cuhitch_module_load_image(const void* image, uint64_t image_size,
                                                     cuhitch_module* module);
CUHITCH_API cuhitch_status cuhitch_module_load_file(const char* path, cuhitch_module* module);
CUHITCH_API cuhitch_status cuhitch_module_destroy(cuhitch_module module);
CUHITCH_API cuhitch_status cuhitch_module_get_native(cuhitch_module module, void** native);
CUHITCH_API cuhitch_status cuhitch_module_get_kernel(cuhitch_module module, const char* name,
                                                     cuhitch_kernel* kernel);
CUHITCH_API cuhitch_status cuhitch_module_get_kernel_as(cuhitch_module module, const char* name,
                                                        const char* signature,
                                                        cuhitch_kernel* kernel);
CUHITCH_API cuhitch_status cuhitch_module_get_global(cuhitch_module module, const char* name,
                                                     cuhitch_buffer* buffer);
CUHITCH_END_DECLARATIONS
#endif
