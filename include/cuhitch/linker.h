/** @file
 * The linker: several pieces of device code in, one cubin out. Adding and linking block, and after
 * a failure cuhitch_last_error_log() has the linker's log. */
#ifndef CUHITCH_LINKER_H
#define CUHITCH_LINKER_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** What an input is. */
enum CUHITCH_INT32 {
  /** Told from the content. */
  CUHITCH_IMAGE_AUTO = 0,
  CUHITCH_IMAGE_CUBIN = 1,
  CUHITCH_IMAGE_PTX = 2,
  CUHITCH_IMAGE_FATBINARY = 3,
  CUHITCH_IMAGE_OBJECT = 4,
  CUHITCH_IMAGE_LIBRARY = 5
};

/** Creates a linker for the thread's device. May block. */
CUHITCH_API cuhitch_status cuhitch_linker_create(cuhitch_linker* linker);

/** Creates a linker for an architecture such as "sm_90", which needs nvJitLink and no GPU.
 * CUHITCH_ERROR_LIBRARY_NOT_FOUND without that library. Blocks. */
CUHITCH_API cuhitch_status cuhitch_linker_create_for_arch(const char* arch, cuhitch_linker* linker);

/** Programs that it gave stay valid. May block. */
CUHITCH_API cuhitch_status cuhitch_linker_destroy(cuhitch_linker linker);

/** Adds a program that was compiled with "-rdc=true", or with "-dlto" to be optimized with the
 * others, which needs nvJitLink. Blocks. */
CUHITCH_API cuhitch_status cuhitch_linker_add_program(cuhitch_linker linker,
                                                      cuhitch_program program);

/** Adds an image. The name, which may be null, is for the log. CUHITCH_ERROR_INVALID_IMAGE if the
 * image is cut short or not of that kind. Blocks. */
CUHITCH_API cuhitch_status cuhitch_linker_add_image(cuhitch_linker linker, int32_t kind,
                                                    const void* image, uint64_t image_size,
                                                    const char* name);

/** Adds an image from a file. CUHITCH_ERROR_FILE if it cannot be read. Blocks. */
CUHITCH_API cuhitch_status cuhitch_linker_add_file(cuhitch_linker linker, int32_t kind,
                                                   const char* path);

/** Links the inputs into a program that has a cubin and a log. After that the linker takes nothing
 * more: CUHITCH_ERROR_INVALID_STATE, as with no input. A failure leaves it as it was. Blocks. */
CUHITCH_API cuhitch_status cuhitch_linker_link(cuhitch_linker linker, cuhitch_program* program);

CUHITCH_END_DECLARATIONS

#endif
