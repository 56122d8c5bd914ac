/** @file
 * The doctor's report: what was found, what works, and what to do about the rest. */
#ifndef CUHITCH_REPORT_H
#define CUHITCH_REPORT_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Flags for a report. */
enum {
  /** Leaves out the devices and the launch, so that CUDA is not initialised. */
  CUHITCH_REPORT_NO_INIT = 1,
  /** Each of these makes the report fail unless that part works. */
  CUHITCH_REPORT_REQUIRE_GPU = 2,
  CUHITCH_REPORT_REQUIRE_RUNTIME = 4,
  CUHITCH_REPORT_REQUIRE_NVRTC = 8
};

/** Loads the libraries, lists the devices, compiles a kernel and runs it. A missing or broken CUDA
 * is what the report is about, not a failure of this call. CUHITCH_REPORT_NO_INIT with
 * CUHITCH_REPORT_REQUIRE_GPU is CUHITCH_ERROR_INVALID_ARGUMENT. Blocks. */
CUHITCH_API cuhitch_status cuhitch_report_create(uint32_t flags, cuhitch_report* report);

/** As cuhitch_report_create, and the report fails unless each of `parts` works. They have commas
 * between them, and each is "gpu" or a library's name, such as "cudnn"; that library is loaded.
 * CUHITCH_ERROR_INVALID_ARGUMENT lists the names. Blocks. */
CUHITCH_API cuhitch_status cuhitch_report_create_requiring(uint32_t flags, const char* parts,
                                                           cuhitch_report* report);

/** Frees the report. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_report_destroy(cuhitch_report report);

/** Writes 0 if a check that ran failed or a requirement is not met, otherwise 1. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_report_get_passed(cuhitch_report report, int32_t* passed);

/** The report for programs. Later releases may add keys. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_report_get_json(cuhitch_report report, char* out,
                                                   uint64_t capacity, uint64_t* size);

/** The report for people. Its wording may change. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_report_get_text(cuhitch_report report, char* out,
                                                   uint64_t capacity, uint64_t* size);

CUHITCH_END_DECLARATIONS

#endif
