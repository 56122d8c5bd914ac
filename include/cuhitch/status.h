/** @file
 * Statuses, and the thread's last failure. Nothing here loads a library or initialises CUDA. */
#ifndef CUHITCH_STATUS_H
#define CUHITCH_STATUS_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Whose code a status carries. */
enum CUHITCH_INT32 {
  CUHITCH_DOMAIN_SELF = 1,
  CUHITCH_DOMAIN_DRIVER = 2,
  CUHITCH_DOMAIN_RUNTIME = 3,
  CUHITCH_DOMAIN_NVRTC = 4
};

/** Success, and the whole statuses of CUHITCH_DOMAIN_SELF. */
enum CUHITCH_INT32 {
  CUHITCH_OK = 0,
  CUHITCH_ERROR_INVALID_ARGUMENT = 0x01000001,
  CUHITCH_ERROR_INVALID_HANDLE = 0x01000002,
  CUHITCH_ERROR_OUT_OF_RANGE = 0x01000003,
  CUHITCH_ERROR_WRONG_TYPE = 0x01000004,
  CUHITCH_ERROR_OUTPUT_TOO_SMALL = 0x01000005,
  CUHITCH_ERROR_OUT_OF_HOST_MEMORY = 0x01000006,
  CUHITCH_ERROR_LIBRARY_NOT_FOUND = 0x01000007,
  CUHITCH_ERROR_FUNCTION_NOT_FOUND = 0x01000008,
  CUHITCH_ERROR_NAME_NOT_FOUND = 0x01000009,
  CUHITCH_ERROR_ALREADY_LOADED = 0x0100000a,
  CUHITCH_ERROR_CONTEXT_LOST = 0x0100000b,
  CUHITCH_ERROR_FORKED = 0x0100000c,
  CUHITCH_ERROR_EXITING = 0x0100000d,
  CUHITCH_ERROR_INVALID_STATE = 0x0100000e,
  CUHITCH_ERROR_INVALID_SOURCE = 0x0100000f,
  CUHITCH_ERROR_INVALID_IMAGE = 0x01000010,
  CUHITCH_ERROR_UNSUPPORTED_ARCH = 0x01000011,
  CUHITCH_ERROR_TOO_LARGE = 0x01000012,
  CUHITCH_ERROR_FILE = 0x01000013,
  CUHITCH_ERROR_INTERNAL = 0x01000014,
  CUHITCH_ERROR_WOULD_BLOCK = 0x01000015
};

/** What kind of failure a status is, whichever library it is from. A binding has an exception or an
 * error type for each. */
enum CUHITCH_INT32 {
  /** Success, and any failure that is none of the others. */
  CUHITCH_CLASS_OTHER = 0,
  CUHITCH_CLASS_ARGUMENT = 1,
  CUHITCH_CLASS_RANGE = 2,
  CUHITCH_CLASS_TYPE = 3,
  /** The source or the options were refused. */
  CUHITCH_CLASS_COMPILE = 4,
  CUHITCH_CLASS_OUT_OF_MEMORY = 5,
  /** This machine lacks the library, the function or the device. */
  CUHITCH_CLASS_NOT_AVAILABLE = 6,
  /** The object was destroyed, or its context is gone. */
  CUHITCH_CLASS_CLOSED = 7,
  CUHITCH_CLASS_FORKED = 8,
  CUHITCH_CLASS_NAME_NOT_FOUND = 9,
  CUHITCH_CLASS_FILE = 10
};

/** The status for a code of the given domain. Code 0 gives CUHITCH_OK in every domain. An unknown
 * domain, or a code outside 0 to 0xffffff, gives CUHITCH_ERROR_INVALID_ARGUMENT. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_status_make(int32_t domain, int32_t code);

/** Whose code the status carries: a CUHITCH_DOMAIN_, or 0 for CUHITCH_OK. Never blocks. */
CUHITCH_API int32_t cuhitch_status_domain(cuhitch_status status);

/** The status's code within its domain; 0 for CUHITCH_OK. Never blocks. */
CUHITCH_API int32_t cuhitch_status_code(cuhitch_status status);

/** The status's CUHITCH_CLASS_. Never blocks. */
CUHITCH_API int32_t cuhitch_status_class(cuhitch_status status);

/** The constant's name, such as "cudaErrorMemoryAllocation". Never null; never freed. Never
 * blocks. */
CUHITCH_API const char* cuhitch_status_name(cuhitch_status status);

/** What the status means, with advice for the common ones. Never null; never freed. Never
 * blocks. */
CUHITCH_API const char* cuhitch_status_message(cuhitch_status status);

/** This thread's last failure: which call, why, and what to do. Empty before the first one; a
 * success does not clear it. The library owns the text, which lasts until the thread's next
 * failure. Never blocks. */
CUHITCH_API const char* cuhitch_last_error(void);

/** The compiler's, linker's or module loader's log of this thread's last failure, or an empty text.
 * It lasts as long as cuhitch_last_error(), which ends with it. Never blocks. */
CUHITCH_API const char* cuhitch_last_error_log(void);

/** cuhitch_last_error() for showing to a person: of a long log it has only the first few errors. It
 * lasts as long. Never blocks. */
CUHITCH_API const char* cuhitch_last_error_summary(void);

CUHITCH_END_DECLARATIONS

#endif
