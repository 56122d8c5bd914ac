#ifndef CUHITCH_LINKER_H
#define CUHITCH_LINKER_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum CUHITCH_INT32 {
  CUHITCH_IMAGE_AUTO = 0,
  CUHITCH_IMAGE_CUBIN = 1,
  CUHITCH_IMAGE_PTX = 2,
  CUHITCH_IMAGE_FATBINARY = 3,
  CUHITCH_IMAGE_OBJECT = 4,
  CUHITCH_IMAGE_LIBRARY = 5
};
CUHITCH_API cuhitch_status cuhitch_linker_create(cuhitch_linker* linker);
CUHITCH_API cuhitch_status cuhitch_linker_create_for_arch(const char* arch, cuhitch_linker* linker);
CUHITCH_API cuhitch_status cuhitch_linker_destroy(cuhitch_linker linker);
CUHITCH_API cuhitch_status cuhitch_linker_add_program(cuhitch_linker linker,
                                                      cuhitch_program program);
CUHITCH_API cuhitch_status cuhitch_linker_add_image(cuhitch_linker linker, int32_t kind,
                                                    const void* image, uint64_t image_size,
                                                    const char* name);
CUHITCH_API cuhitch_status cuhitch_linker_add_file(cuhitch_linker linker, int32_t kind,
                                                   const char* path);
CUHITCH_API cuhitch_status cuhitch_linker_link(cuhitch_linker linker, cuhitch_program* program);
CUHITCH_END_DECLARATIONS
#endif
