/** @file
 * Finding and loading NVIDIA's libraries. Each is loaded on first use, so all of this is optional.
 * Nothing here initialises CUDA, so the process can still fork. */
#ifndef CUHITCH_LIBRARY_H
#define CUHITCH_LIBRARY_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** The first three; cuhitch_library_lookup gives the others. A library's number is also the domain
 * of its statuses. */
enum CUHITCH_INT32 {
  CUHITCH_LIBRARY_DRIVER = 2,
  CUHITCH_LIBRARY_RUNTIME = 3,
  CUHITCH_LIBRARY_NVRTC = 4
};

/** What the caller of cuhitch_library_bind can do on another major than it was built for. */
enum CUHITCH_INT32 {
  /** Nothing. */
  CUHITCH_SHAPE_OWN = 0,
  /** Reach a function of the mirror, under another name or through an adapter. */
  CUHITCH_SHAPE_ADAPTED = 1,
  /** Call the mirror's function of this very symbol, since it has the same prototype. */
  CUHITCH_SHAPE_MIRRORED = 2
};

/** What to print to standard error. */
enum { CUHITCH_LOG_SEARCH = 1, CUHITCH_LOG_CALLS = 2, CUHITCH_LOG_MEMORY = 4 };

/** Which file of a library is loaded. */
typedef struct cuhitch_library_info {
  uint32_t struct_size;
  /** 1 or 0. With 0, so is every field below. */
  int32_t loaded;
  /** The library's own version; for the driver and NVML, the newest CUDA that the driver supports.
   * The minor is -1 where it cannot be known. */
  int32_t version_major;
  int32_t version_minor;
  /** Never freed. "builtin" for cuhitch's own runtime, whose version is the driver's. */
  const char* path;
} cuhitch_library_info;

/** This library's release, as "major.minor.patch". Never freed. Never blocks. */
CUHITCH_API const char* cuhitch_version(void);

/** A number that grows whenever the interface gains something. Never blocks. */
CUHITCH_API int32_t cuhitch_abi_version(void);

/** The number that the other cuhitch_library_ calls take, for a name such as "cublas", in any
 * letter case. Loads nothing. CUHITCH_ERROR_INVALID_ARGUMENT lists the names. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_library_lookup(const char* name, int32_t* library);

/** Loads a library now, and searches afresh if an earlier attempt failed.
 * CUHITCH_ERROR_LIBRARY_NOT_FOUND says which files were passed over, and why. Blocks. */
CUHITCH_API cuhitch_status cuhitch_library_load(int32_t library);

/** As cuhitch_library_load, but takes only this major version of the library's own, such as 9 for
 * cuDNN; 0 takes any. CUHITCH_ERROR_ALREADY_LOADED if another is loaded. Blocks. */
CUHITCH_API cuhitch_status cuhitch_library_load_major(int32_t library, int32_t major);

/** Says whether a library is loaded, and which. Loads nothing. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_library_get_info(int32_t library, cuhitch_library_info* info);

/** Takes exactly this file, or with "none" acts as if the library were absent; null removes the
 * pin. For the runtime, "builtin" takes cuhitch's own. Overrides its variable, such as
 * CUHITCH_CUBLAS. CUHITCH_ERROR_ALREADY_LOADED once that library is loaded. May block. */
CUHITCH_API cuhitch_status cuhitch_library_pin(int32_t library, const char* path);

/** Adds a toolkit root or a library folder to search, after those in CUHITCH_PATH.
 * CUHITCH_ERROR_ALREADY_LOADED once any of NVIDIA's libraries but the driver and NVML is loaded.
 * May block. */
CUHITCH_API cuhitch_status cuhitch_search_add_path(const char* path);

/** Adds a folder of Python packages, such as an entry of sys.path, in which to look for NVIDIA's
 * wheels. A relative one is left out. Fails as cuhitch_search_add_path does. May block. */
CUHITCH_API cuhitch_status cuhitch_search_add_python_path(const char* path);

/** Takes only this toolkit version, such as "12" or "12.4"; null removes the setting. Overrides
 * CUHITCH_CUDA_VERSION. Fails as cuhitch_search_add_path does. May block. */
CUHITCH_API cuhitch_status cuhitch_search_set_cuda_version(const char* version);

/** Makes a folder of links to NVIDIA's libraries, for a program that does not use cuhitch, and
 * gives the LD_LIBRARY_PATH with which that program finds them. `program` is its path or its name
 * on PATH, and may be null. `folder` is new, empty or from an earlier call; null takes one in the
 * cache. Loads only the driver. CUHITCH_ERROR_INVALID_STATE on Windows. Blocks. */
CUHITCH_API cuhitch_status cuhitch_search_make_links(const char* program, const char* folder,
                                                     char* out, uint64_t capacity, uint64_t* size);

/** Chooses what is logged: CUHITCH_LOG_ flags, or 0. Overrides CUHITCH_LOG. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_log_set(uint32_t flags);

/** 1 if the mirror can make this call here, such as "cudaMallocAsync", otherwise 0. Loads the
 * library that it belongs to. May block. */
CUHITCH_API int32_t cuhitch_has_function(const char* name);

/** The address of exactly this symbol in a library, which is loaded if need be. No adapter stands
 * in between, so the caller must know that version's prototype. CUHITCH_ERROR_FUNCTION_NOT_FOUND if
 * it is absent. May block. */
CUHITCH_API cuhitch_status cuhitch_library_get_symbol(int32_t library, const char* symbol,
                                                      void** address);

/** The first call of a function in a program that was linked through a toolkit root. `soname` is
 * the file that it was built for, such as "libcublas.so.12", and `shape` a CUHITCH_SHAPE_. Gives
 * NVIDIA's function where that has the caller's prototype. Otherwise CUHITCH_SHAPE_OWN fails, and
 * the others give null: the call is then for the mirror to serve. May block. */
CUHITCH_API cuhitch_status cuhitch_library_bind(const char* soname, const char* symbol,
                                                int32_t shape, void** address);

CUHITCH_END_DECLARATIONS

#endif
