#include <cuhitch/library.h>
#include <cuhitch/status.h>

#include <string_view>
#include <utility>

#include "status/codes.hpp"
#include "status/last_error.hpp"

const char* cuhitch_version() {
  return CUHITCH_RELEASE;
}

cuhitch_status cuhitch_status_make(int32_t domain, int32_t code) {
  return hitch::make_status(domain, code);
}

int32_t cuhitch_status_domain(cuhitch_status status) {
  return hitch::domain_of(status);
}

int32_t cuhitch_status_code(cuhitch_status status) {
  return hitch::code_of(status);
}

int32_t cuhitch_status_class(cuhitch_status status) {
  static constexpr std::pair<const char*, int32_t> classes[] = {
#include "api/status_classes.inc"
  };
  const std::string_view name = hitch::describe_status(status).name;
  for (const auto& [member, kind] : classes) {
    if (name == member) return kind;
  }
  return CUHITCH_CLASS_OTHER;
}

const char* cuhitch_status_name(cuhitch_status status) {
  return hitch::describe_status(status).name;
}

const char* cuhitch_status_message(cuhitch_status status) {
  return hitch::describe_status(status).message;
}

const char* cuhitch_last_error() {
  return hitch::last_error();
}

const char* cuhitch_last_error_log() {
  return hitch::last_error_log();
}

const char* cuhitch_last_error_summary() {
  return hitch::last_error_summary();
}
