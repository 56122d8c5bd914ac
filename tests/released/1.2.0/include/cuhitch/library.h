#ifndef CUHITCH_LIBRARY_H
#define CUHITCH_LIBRARY_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum CUHITCH_INT32 {
  CUHITCH_LIBRARY_DRIVER = 2,
  CUHITCH_LIBRARY_RUNTIME = 3,
  CUHITCH_LIBRARY_NVRTC = 4
};
enum CUHITCH_INT32 {
  CUHITCH_SHAPE_OWN = 0,
  CUHITCH_SHAPE_ADAPTED = 1,
  CUHITCH_SHAPE_MIRRORED = 2
};
enum { CUHITCH_LOG_SEARCH = 1, CUHITCH_LOG_CALLS = 2, CUHITCH_LOG_MEMORY = 4 };
typedef struct cuhitch_library_info {
  uint32_t struct_size;
  int32_t loaded;
  int32_t version_major;
  int32_t version_minor;
  const char* path;
} cuhitch_library_info;
CUHITCH_API const char* cuhitch_version(void);
CUHITCH_API int32_t cuhitch_abi_version(void);
CUHITCH_API cuhitch_status cuhitch_library_lookup(const char* name, int32_t* library);
CUHITCH_API cuhitch_status cuhitch_library_load(int32_t library);
CUHITCH_API cuhitch_status cuhitch_library_load_major(int32_t library, int32_t major);
CUHITCH_API cuhitch_status cuhitch_library_get_info(int32_t library, cuhitch_library_info* info);
CUHITCH_API cuhitch_status cuhitch_library_pin(int32_t library, const char* path);
CUHITCH_API cuhitch_status cuhitch_search_add_path(const char* path);
CUHITCH_API cuhitch_status cuhitch_search_add_python_path(const char* path);
CUHITCH_API cuhitch_status cuhitch_search_set_cuda_version(const char* version);
CUHITCH_API cuhitch_status cuhitch_search_make_links(const char* program, const char* folder,
                                                     char* out, uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_log_set(uint32_t flags);
CUHITCH_API int32_t cuhitch_has_function(const char* name);
CUHITCH_API cuhitch_status cuhitch_library_get_symbol(int32_t library, const char* symbol,
                                                      void** address);
CUHITCH_API cuhitch_status cuhitch_library_bind(const char* soname, const char* symbol,
                                                int32_t shape, void** address);
CUHITCH_END_DECLARATIONS
#endif
