#ifndef CUHITCH_PROGRAM_H
#define CUHITCH_PROGRAM_H
#include <cuhitch/kernel.h>
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum {
  CUHITCH_COMPILE_NO_CACHE = 1
};
typedef struct cuhitch_compile_settings {
  uint32_t struct_size;
  uint32_t flags;
  const char* name;
  const char* arch;
  const char* const* options;
  uint64_t option_count;
  const char* const* include_dirs;
  uint64_t include_dir_count;
  const char* const* names;
  uint64_t name_count;
  const char* const* header_names;
  const void* const* header_sources;
  const uint64_t* header_sizes;
  uint64_t header_count;
} cuhitch_compile_settings;
typedef struct cuhitch_program_info {
  uint32_t struct_size;
  int32_t cached;
  char arch[32];
  int32_t nvrtc_major;
  int32_t nvrtc_minor;
} cuhitch_program_info;
CUHITCH_API cuhitch_status cuhitch_program_compile(const void* source, uint64_t source_size,
                                                   const cuhitch_compile_settings* settings,
                                                   cuhitch_program* program);
CUHITCH_API cuhitch_status cuhitch_program_destroy(cuhitch_program program);
CUHITCH_API cuhitch_status cuhitch_program_get_info(cuhitch_program program,
                                                    cuhitch_program_info* info);
CUHITCH_API cuhitch_status cuhitch_program_get_archs(cuhitch_program program, char* out,
                                                     uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_get_fatbinary(cuhitch_program program, void* out,
                                                         uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_get_cubin(cuhitch_program program, void* out,
                                                     uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_get_ptx(cuhitch_program program, char* out,
                                                   uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_get_log(cuhitch_program program, char* out,
                                                   uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_get_lowered_name(cuhitch_program program,
                                                            const char* name, char* out,
                                                            uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_get_parameter_count(cuhitch_program program,
                                                               const char* name, int32_t* count);
CUHITCH_API cuhitch_status cuhitch_program_get_parameter_info(cuhitch_program program,
                                                              const char* name, int32_t index,
                                                              cuhitch_parameter_info* info);
CUHITCH_API cuhitch_status cuhitch_program_load_image(const void* image, uint64_t image_size,
                                                      cuhitch_program* program);
CUHITCH_API cuhitch_status cuhitch_program_load_file(const char* path, cuhitch_program* program);
CUHITCH_API cuhitch_status cuhitch_program_save(cuhitch_program program, void* out,
                                                uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_program_restore(const void* saved, uint64_t saved_size,
                                                   cuhitch_program* program);
CUHITCH_END_DECLARATIONS
#endif
