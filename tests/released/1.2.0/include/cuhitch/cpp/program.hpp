#ifndef CUHITCH_CPP_PROGRAM_HPP
#define CUHITCH_CPP_PROGRAM_HPP
#include <cuhitch/linker.h>
#include <cuhitch/module.h>
#include <cuhitch/program.h>
#include <cuhitch/cpp/kernel.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
namespace cuhitch {
struct CompileSettings {
  std::string name{};
  std::string arch{};
  std::vector<std::string> options{};
  std::vector<std::string> include_dirs{};
  std::vector<std::string> names{};
  std::vector<std::pair<std::string, std::string>> headers{};
  std::uint32_t flags = 0;
};
class Program : public detail::Owner<Program, cuhitch_program_destroy> {
 public:
  static Program load_image(std::string_view image) {
    return detail::make<Program>(cuhitch_program_load_image, image.data(), image.size());
  }
  static Program load_file(const std::string& path) {
    return detail::make<Program>(cuhitch_program_load_file, detail::c_text(path));
  }
  [[nodiscard]] cuhitch_program_info info() const {
    return detail::get<cuhitch_program_info>(cuhitch_program_get_info, handle());
  }
  [[nodiscard]] std::string archs() const {
    return detail::get_text(cuhitch_program_get_archs, handle());
  }
  [[nodiscard]] std::vector<cuhitch_parameter_info> parameters(const std::string& name) const {
    const char* kernel = detail::c_text(name);
    const auto count =
        detail::get<std::int32_t>(cuhitch_program_get_parameter_count, handle(), kernel);
    std::vector<cuhitch_parameter_info> list;
    list.reserve(static_cast<std::size_t>(count));
    for (std::int32_t index = 0; index < count; ++index) {
      list.push_back(detail::get<cuhitch_parameter_info>(cuhitch_program_get_parameter_info,
                                                         handle(), kernel, index));
    }
    return list;
  }
  [[nodiscard]] std::string fatbinary() const {
    return detail::get_text(cuhitch_program_get_fatbinary, handle());
  }
  [[nodiscard]] std::string cubin() const {
    return detail::get_text(cuhitch_program_get_cubin, handle());
  }
  [[nodiscard]] std::string ptx() const {
    return detail::get_text(cuhitch_program_get_ptx, handle());
  }
  [[nodiscard]] std::string log() const {
    return detail::get_text(cuhitch_program_get_log, handle());
  }
  [[nodiscard]] std::string lowered_name(const std::string& name) const {
    return detail::get_text(cuhitch_program_get_lowered_name, handle(), detail::c_text(name));
  }
};
inline Program compile(std::string_view source, const CompileSettings& settings = {}) {
  const auto pointers = [](const std::vector<std::string>& texts) {
    std::vector<const char*> list;
    list.reserve(texts.size());
    for (const std::string& text : texts) list.push_back(detail::c_text(text));
    return list;
  };
  const std::vector<const char*> options = pointers(settings.options);
  const std::vector<const char*> include_dirs = pointers(settings.include_dirs);
  const std::vector<const char*> names = pointers(settings.names);
  std::vector<const char*> header_names;
  std::vector<const void*> header_sources;
  std::vector<std::uint64_t> header_sizes;
  for (const auto& [name, text] : settings.headers) {
    header_names.push_back(detail::c_text(name));
    header_sources.push_back(text.data());
    header_sizes.push_back(text.size());
  }
  const cuhitch_compile_settings flat{
      sizeof flat,
      settings.flags,
      settings.name.empty() ? nullptr : detail::c_text(settings.name),
      settings.arch.empty() ? nullptr : detail::c_text(settings.arch),
      options.data(),
      options.size(),
      include_dirs.data(),
      include_dirs.size(),
      names.data(),
      names.size(),
      header_names.data(),
      header_sources.data(),
      header_sizes.data(),
      header_names.size()};
  return detail::make<Program>(cuhitch_program_compile, source.data(), source.size(), &flat);
}
class Linker : public detail::Owner<Linker, cuhitch_linker_destroy> {
 public:
  static Linker create() { return detail::make<Linker>(cuhitch_linker_create); }
  static Linker create_for_arch(const std::string& arch) {
    return detail::make<Linker>(cuhitch_linker_create_for_arch, arch.c_str());
  }
  void add(const Program& program) const {
    check(cuhitch_linker_add_program(handle(), program.handle()));
  }
  void add_image(std::string_view image, std::int32_t kind = CUHITCH_IMAGE_AUTO,
                 const std::string& name = {}) const {
    check(
        cuhitch_linker_add_image(handle(), kind, image.data(), image.size(), detail::c_text(name)));
  }
  void add_file(const std::string& path, std::int32_t kind = CUHITCH_IMAGE_AUTO) const {
    check(cuhitch_linker_add_file(handle(), kind, detail::c_text(path)));
  }
  [[nodiscard]] Program link() const {
    return detail::make<Program>(cuhitch_linker_link, handle());
  }
};
class Module : public detail::Owner<Module, cuhitch_module_destroy> {
 public:
  static Module load(const Program& program) {
    return detail::make<Module>(cuhitch_module_load_program, program.handle());
  }
  static Module load_image(std::string_view image) {
    return detail::make<Module>(cuhitch_module_load_image, image.data(), image.size());
  }
  static Module load_file(const std::string& path) {
    return detail::make<Module>(cuhitch_module_load_file, detail::c_text(path));
  }
  [[nodiscard]] Kernel kernel(const std::string& name) const {
    return detail::make<Kernel>(cuhitch_module_get_kernel, handle(), detail::c_text(name));
  }
  [[nodiscard]] Buffer global_variable(const std::string& name) const {
    return detail::make<Buffer>(cuhitch_module_get_global, handle(), detail::c_text(name));
  }
};
}  // namespace cuhitch
#endif
