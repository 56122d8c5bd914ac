#ifndef CUHITCH_REPORT_H
#define CUHITCH_REPORT_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum {
  CUHITCH_REPORT_NO_INIT = 1,
  CUHITCH_REPORT_REQUIRE_GPU = 2,
  CUHITCH_REPORT_REQUIRE_RUNTIME = 4,
  CUHITCH_REPORT_REQUIRE_NVRTC = 8
};
CUHITCH_API cuhitch_status cuhitch_report_create(uint32_t flags, cuhitch_report* report);
CUHITCH_API cuhitch_status cuhitch_report_create_requiring(uint32_t flags, const char* parts,
                                                           cuhitch_report* report);
CUHITCH_API cuhitch_status cuhitch_report_destroy(cuhitch_report report);
CUHITCH_API cuhitch_status cuhitch_report_get_passed(cuhitch_report report, int32_t* passed);
CUHITCH_API cuhitch_status cuhitch_report_get_json(cuhitch_report report, char* out,
                                                   uint64_t capacity, uint64_t* size);
CUHITCH_API cuhitch_status cuhitch_report_get_text(cuhitch_report report, char* out,
                                                   uint64_t capacity, uint64_t* size);
CUHITCH_END_DECLARATIONS
#endif
