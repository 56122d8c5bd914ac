/** @file
 * The kernel cache on disk. Nothing here loads a library. */
#ifndef CUHITCH_CACHE_H
#define CUHITCH_CACHE_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** The cache's limit and content. */
typedef struct cuhitch_cache_info {
  uint32_t struct_size;
  /** 0 if the cache is not used because it has no folder, or one that other users can write to. */
  int32_t trusted;
  /** The limit in MiB; 0 if the cache is off. */
  uint64_t max_mb;
  uint64_t entry_count;
  /** The bytes that the entries take. */
  uint64_t size;
} cuhitch_cache_info;

/** Overrides CUHITCH_CACHE_DIR for later compiles; null removes the setting. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_cache_set_dir(const char* path);

/** The cache's folder, which need not exist yet; an empty text if there is no place for one. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_cache_get_dir(char* out, uint64_t capacity, uint64_t* size);

/** Overrides CUHITCH_CACHE_MAX_MB for later compiles; 0 turns the cache off. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_cache_set_max_mb(uint64_t max_mb);

/** Counts the entries. Fails if CUHITCH_CACHE_MAX_MB is not a number, or the folder cannot be
 * listed. Blocks. */
CUHITCH_API cuhitch_status cuhitch_cache_get_info(cuhitch_cache_info* info);

/** Removes the entries, and no other file. CUHITCH_ERROR_FILE names one that stays. Blocks. */
CUHITCH_API cuhitch_status cuhitch_cache_clear(void);

CUHITCH_END_DECLARATIONS

#endif
