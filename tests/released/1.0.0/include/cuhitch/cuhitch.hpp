#ifndef CUHITCH_CUHITCH_HPP
#define CUHITCH_CUHITCH_HPP
#include <cuhitch/cuhitch.h>
#include <cuhitch/cpp/device.hpp>
#include <cuhitch/cpp/kernel.hpp>
#include <cuhitch/cpp/program.hpp>
#include <cstdint>
#include <string>
namespace cuhitch {
class Report : public detail::Owner<Report, cuhitch_report_destroy> {
 public:
  static Report create(std::uint32_t flags = 0) {
    return detail::make<Report>(cuhitch_report_create, flags);
  }
  [[nodiscard]] bool passed() const {
    return detail::get<std::int32_t>(cuhitch_report_get_passed, handle()) != 0;
  }
  [[nodiscard]] std::string json() const {
    return detail::get_text(cuhitch_report_get_json, handle());
  }
  [[nodiscard]] std::string text() const {
    return detail::get_text(cuhitch_report_get_text, handle());
  }
};
}  // namespace cuhitch
#endif
