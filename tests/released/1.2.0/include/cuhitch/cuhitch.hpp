#ifndef CUHITCH_CUHITCH_HPP
#define CUHITCH_CUHITCH_HPP
#include <cuhitch/cuhitch.h>
#include <cuhitch/cpp/device.hpp>
#include <cuhitch/cpp/kernel.hpp>
#include <cuhitch/cpp/program.hpp>
#include <cstdint>
#include <string>
namespace cuhitch {
inline cuhitch_library_info load(const std::string& name, std::int32_t major = 0) {
  const auto library = detail::get<std::int32_t>(cuhitch_library_lookup, name.c_str());
  check(cuhitch_library_load_major(library, major));
  cuhitch_library_info info{};
  info.struct_size = sizeof info;
  check(cuhitch_library_get_info(library, &info));
  return info;
}
template <class Function>
Function* symbol(const std::string& library, const std::string& name) {
  const auto number = detail::get<std::int32_t>(cuhitch_library_lookup, library.c_str());
  return reinterpret_cast<Function*>(
      detail::get<void*>(cuhitch_library_get_symbol, number, name.c_str()));
}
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
