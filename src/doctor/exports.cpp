#include <cuhitch/report.h>

#include "doctor/report.hpp"
#include "handles/handles.hpp"
#include "loader/configuration.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::Component;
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

Result<> add_requirement(std::string_view part, std::uint32_t& flags,
                         std::vector<Component>& libraries) {
  if (part == "gpu") {
    flags |= CUHITCH_REPORT_REQUIRE_GPU;
    return {};
  }
  const auto named = hitch::loader::component_named(part);
  if (!named)
    return hitch::fail(named.failure().status(), named.failure().message(), "; or require gpu");
  if (*named == Component::runtime) {
    flags |= CUHITCH_REPORT_REQUIRE_RUNTIME;
  } else if (*named == Component::nvrtc) {
    flags |= CUHITCH_REPORT_REQUIRE_NVRTC;
  } else {
    libraries.push_back(*named);
  }
  return {};
}

Result<> create(std::uint32_t flags, const char* parts, cuhitch_report* report) {
  HITCH_TRY(hitch::clear_output(report, "report"));
  HITCH_TRY(hitch::require(parts, "parts"));
  std::vector<Component> libraries;
  for (std::string_view rest = parts; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find(','));
    HITCH_TRY(add_requirement(part, flags, libraries));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  }
  HITCH_TRY(check_flags(flags));
  auto object = std::make_unique<ReportObject>();
  object->report =
      doctor::conclude(doctor::examine((flags & CUHITCH_REPORT_NO_INIT) == 0, libraries), flags);
  return hitch::publish(std::move(object), report);
}

}  // namespace

cuhitch_status cuhitch_report_create(uint32_t flags, cuhitch_report* report) {
  return guard(__func__, [&] { return create(flags, "", report); });
}

cuhitch_status cuhitch_report_create_requiring(uint32_t flags, const char* parts,
                                               cuhitch_report* report) {
  return guard(__func__, [&] { return create(flags, parts, report); });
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
