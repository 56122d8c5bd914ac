/** @file
 * Compiling CUDA C++ with NVRTC. A program is the result, and belongs to no context. */
#ifndef CUHITCH_PROGRAM_H
#define CUHITCH_PROGRAM_H

#include <cuhitch/kernel.h>
#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Flags for a compile. */
enum {
  /** Neither reads nor writes the kernel cache. */
  CUHITCH_COMPILE_NO_CACHE = 1
};

/** Every field but the first may be zero. */
typedef struct cuhitch_compile_settings {
  uint32_t struct_size;
  uint32_t flags;
  /** The source's file name in the log; "program.cu" if null. A quoted #include looks in its folder
   * first, which for a bare name is the current one. */
  const char* name;
  /** Such as "sm_80", or "compute_80" for PTX alone. Several have commas between them, and "all" is
   * one for each generation of GPUs. Null asks the thread's device, and so initialises CUDA. */
  const char* arch;
  /** NVRTC's options. They win over the defaults, and over arch. */
  const char* const* options;
  uint64_t option_count;
  const char* const* include_dirs;
  uint64_t include_dir_count;
  /** Name expressions to instantiate, such as "scale<float>". */
  const char* const* names;
  uint64_t name_count;
  /** Headers in memory: three arrays of header_count items. */
  const char* const* header_names;
  const void* const* header_sources;
  const uint64_t* header_sizes;
  uint64_t header_count;
} cuhitch_compile_settings;

/** Where a program came from, and what it is for. */
typedef struct cuhitch_program_info {
  uint32_t struct_size;
  /** 1 if it came from the kernel cache, otherwise 0. */
  int32_t cached;
  /** What it was compiled for: "sm_90", or "compute_90" if it has PTX alone. The earliest of
   * several. */
  char arch[32];
  int32_t nvrtc_major;
  int32_t nvrtc_minor;
} cuhitch_program_info;

/** Compiles source text, or finds it in the kernel cache. The text is UTF-8, or UTF-16 with a byte
 * order mark; settings may be null. A source that does not compile fails with NVRTC's code 6, and
 * cuhitch_last_error_log() has the log. CUHITCH_ERROR_UNSUPPORTED_ARCH says which NVRTC to install.
 * Text that is no source is CUHITCH_ERROR_INVALID_SOURCE or CUHITCH_ERROR_TOO_LARGE. Blocks. */
CUHITCH_API cuhitch_status cuhitch_program_compile(const void* source, uint64_t source_size,
                                                   const cuhitch_compile_settings* settings,
                                                   cuhitch_program* program);

/** Modules loaded from the program stay valid. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_destroy(cuhitch_program program);

/** Describes a program. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_info(cuhitch_program program,
                                                    cuhitch_program_info* info);

/** Its architectures with commas between them, such as "sm_80,sm_90". Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_archs(cuhitch_program program, char* out,
                                                     uint64_t capacity, uint64_t* size);

/** All of its code as one standard fatbinary, with its kernels' names and parameter types.
 * CUHITCH_ERROR_INVALID_STATE if it was compiled with -dlto. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_fatbinary(cuhitch_program program, void* out,
                                                         uint64_t capacity, uint64_t* size);

/** The machine code. CUHITCH_ERROR_INVALID_STATE, with the reason, if the program has none or is
 * for several architectures. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_cubin(cuhitch_program program, void* out,
                                                     uint64_t capacity, uint64_t* size);

/** The PTX text. CUHITCH_ERROR_INVALID_STATE, with the reason, if the program has none. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_ptx(cuhitch_program program, char* out,
                                                   uint64_t capacity, uint64_t* size);

/** The compiler's warnings, or an empty text. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_log(cuhitch_program program, char* out,
                                                   uint64_t capacity, uint64_t* size);

/** The symbol that one of the settings' names became. CUHITCH_ERROR_NAME_NOT_FOUND lists them.
 * Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_lowered_name(cuhitch_program program,
                                                            const char* name, char* out,
                                                            uint64_t capacity, uint64_t* size);

/** How many parameters a kernel has. It needs no GPU. CUHITCH_ERROR_NAME_NOT_FOUND lists the
 * kernels that there are. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_parameter_count(cuhitch_program program,
                                                               const char* name, int32_t* count);

/** Describes a kernel's parameter, counting from 0. It needs no GPU. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_get_parameter_info(cuhitch_program program,
                                                              const char* name, int32_t index,
                                                              cuhitch_parameter_info* info);

/** Makes a program of a fatbinary, a cubin or PTX that cuhitch made. It needs neither NVRTC nor a
 * GPU. CUHITCH_ERROR_INVALID_IMAGE if the image is damaged, or another tool made it. Never blocks.
 */
CUHITCH_API cuhitch_status cuhitch_program_load_image(const void* image, uint64_t image_size,
                                                      cuhitch_program* program);

/** The same from a file. CUHITCH_ERROR_FILE if it cannot be read. Blocks. */
CUHITCH_API cuhitch_status cuhitch_program_load_file(const char* path, cuhitch_program* program);

/** The whole program as bytes, for cuhitch_program_restore of this or a later cuhitch. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_program_save(cuhitch_program program, void* out,
                                                uint64_t capacity, uint64_t* size);

/** Makes a program of such bytes. It needs neither NVRTC nor a GPU. CUHITCH_ERROR_INVALID_IMAGE if
 * they are damaged. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_program_restore(const void* saved, uint64_t saved_size,
                                                   cuhitch_program* program);

CUHITCH_END_DECLARATIONS

#endif
