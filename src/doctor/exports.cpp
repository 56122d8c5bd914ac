#include <cuhitch/report.h>

#include "doctor/report.hpp"
#include "handles/handles.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::guard;
using hitch::Result;
namespace doctor = hitch::doctor;

namespace {

struct ReportObject : hitch::Object {
  static constexpr hitch::HandleKind kind = hitch::HandleKind::report;

  doctor::Report report;
};

Result<> check_flags(std::uint32_t flags) {
  constexpr std::uint32_t contradiction = CUHITCH_REPORT_NO_INIT | CUHITCH_REPORT_REQUIRE_GPU;
  if ((flags & contradiction) == contradiction) {
    return hitch::fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                       "CUHITCH_REPORT_REQUIRE_GPU has to initialise CUDA, which "
                       "CUHITCH_REPORT_NO_INIT forbids; leave one of them out");
  }
  return hitch::require_known_flags(
      flags, contradiction | CUHITCH_REPORT_REQUIRE_RUNTIME | CUHITCH_REPORT_REQUIRE_NVRTC);
}

Result<> write_form(cuhitch_report report, std::string (*form)(const doctor::Report&), char* out,
                    std::uint64_t capacity, std::uint64_t* size) {
  if (size != nullptr) *size = 0;
  HITCH_LET(object, hitch::lease<ReportObject>(report));
  return hitch::write_text(form(object->report), out, capacity, size);
}

}  // namespace

cuhitch_status cuhitch_report_create(uint32_t flags, cuhitch_report* report) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(report, "report"));
    HITCH_TRY(check_flags(flags));
    auto object = std::make_unique<ReportObject>();
    object->report =
        doctor::conclude(doctor::examine((flags & CUHITCH_REPORT_NO_INIT) == 0), flags);
    return hitch::publish(std::move(object), report);
  });
}

cuhitch_status cuhitch_report_destroy(cuhitch_report report) {
  return hitch::guard_release([&] { return hitch::destroy<ReportObject>(report); });
}

cuhitch_status cuhitch_report_get_passed(cuhitch_report report, int32_t* passed) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(passed, "passed"));
    HITCH_LET(object, hitch::lease<ReportObject>(report));
    *passed = object->report.passed ? 1 : 0;
    return {};
  });
}

cuhitch_status cuhitch_report_get_json(cuhitch_report report, char* out, uint64_t capacity,
                                       uint64_t* size) {
  return guard(__func__, [&] { return write_form(report, doctor::to_json, out, capacity, size); });
}

cuhitch_status cuhitch_report_get_text(cuhitch_report report, char* out, uint64_t capacity,
                                       uint64_t* size) {
  return guard(__func__, [&] { return write_form(report, doctor::to_text, out, capacity, size); });
}
