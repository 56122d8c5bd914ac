/** @file
 * Modules: device code loaded into a context. Loading blocks, and after a failure
 * cuhitch_last_error_log() has the driver's log. */
#ifndef CUHITCH_MODULE_H
#define CUHITCH_MODULE_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Loads the program's best cubin for the device, or else its PTX. The module does not need the
 * program afterwards. Blocks. */
CUHITCH_API cuhitch_status cuhitch_module_load_program(cuhitch_program program,
                                                       cuhitch_module* module);

/** Loads a cubin, PTX or a fatbinary. CUHITCH_ERROR_INVALID_IMAGE if it is cut short or none of
 * these. Blocks. */
CUHITCH_API cuhitch_status cuhitch_module_load_image(const void* image, uint64_t image_size,
                                                     cuhitch_module* module);

/** Loads an image from a file. CUHITCH_ERROR_FILE if it cannot be read. Blocks. */
CUHITCH_API cuhitch_status cuhitch_module_load_file(const char* path, cuhitch_module* module);

/** The code is unloaded once its kernels, globals and graphs are destroyed too. Whichever call does
 * that waits until the work queued in the context is done. May block. */
CUHITCH_API cuhitch_status cuhitch_module_destroy(cuhitch_module module);

/** The module as NVIDIA's driver knows it. The handle keeps owning it. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_module_get_native(cuhitch_module module, void** native);

/** A new handle for a kernel, by its symbol, by one of the program's name expressions, or by its
 * C++ name if no other kernel has that.
 * CUHITCH_ERROR_NAME_NOT_FOUND lists the kernels that there are. A driver may load the kernel only
 * now. May block. */
CUHITCH_API cuhitch_status cuhitch_module_get_kernel(cuhitch_module module, const char* name,
                                                     cuhitch_kernel* kernel);

/** The same for a kernel whose image tells only its parameters' sizes. The signature declares them
 * as C++ does, such as "const float* x, int n", and may be null. CUHITCH_ERROR_WRONG_TYPE if it is
 * at odds with what the image tells. May block. */
CUHITCH_API cuhitch_status cuhitch_module_get_kernel_as(cuhitch_module module, const char* name,
                                                        const char* signature,
                                                        cuhitch_kernel* kernel);

/** A new buffer handle through which to read and write a __device__ or __constant__ variable.
 * CUHITCH_ERROR_NAME_NOT_FOUND if there is none of that name. May block. */
CUHITCH_API cuhitch_status cuhitch_module_get_global(cuhitch_module module, const char* name,
                                                     cuhitch_buffer* buffer);

CUHITCH_END_DECLARATIONS

#endif
