#include "kernel/linker.hpp"

#include <algorithm>

#include "compiler/target.hpp"
#include "image/elf.hpp"
#include "image/note.hpp"
#include "kernel/toolkit_link.hpp"
#include "loader/libraries.hpp"

namespace hitch {
namespace {

template <class Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// The compiler that made the code, as far as that is known.
Candidate maker_of(const DeviceCode& code) {
  Candidate maker;
  maker.version = code.nvrtc;
  if (const auto choices = loader::nvrtc_choices()) {
    for (const Candidate& nvrtc : *choices) {
      if (nvrtc.version == code.nvrtc || code.nvrtc.major == 0) return nvrtc;
    }
  }
  for (const Component linker : {Component::driver, Component::nvjitlink}) {
    const loader::LoadedLibrary* library = loader::loaded(linker);
    if (maker.version.major == 0 && library != nullptr) maker.version = library->candidate.version;
  }
  return maker;
}

// One link generates all the code, with one value for each option.
Result<std::vector<std::string>> merged_options(std::vector<std::string> options,
                                                std::string_view lines) {
  const std::vector<std::string> earlier = options;
  for (std::size_t end = 0; (end = lines.find('\n')) != lines.npos; lines.remove_prefix(end + 1)) {
    const std::string option(lines.substr(0, end));
    if (std::ranges::count(earlier, option) != 0) continue;
    const std::string name = option.substr(0, option.find('='));
    for (const std::string& other : earlier) {
      if (name == "-Xptxas" || !other.starts_with(name + "=")) continue;
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "this program needs ", option,
                  " and an earlier input ", other,
                  ", but a link with -dlto has one value for all; compile them with the same "
                  "options, or one of them with -rdc=true in place of -dlto");
    }
    options.push_back(option);
  }
  return options;
}

}  // namespace

Linker::Linker(std::string arch, const device::Context* context) {
  code_.arch = std::move(arch);
  if (context != nullptr) driver_.emplace(*context);
}

template <class Work>
Result<> Linker::unless_linked(const Work& work) {
  const auto locked = [&]() -> Result<> {
    const std::scoped_lock lock(mutex_);
    if (!is_linked_) return work();
    return fail(CUHITCH_ERROR_INVALID_STATE, "the linker has linked already; create another one");
  };
  if (!driver_) return locked();
  HITCH_LET(scope, driver_->enter());
  return locked();
}

Result<> Linker::add_device_runtime() {
  const Candidate maker = maker_of(code_);
  // Earlier wheels lack it.
  const Version with_wheel = std::max(maker.version, Version{12, 9});
  const std::string wheel =
      discovery::command_to_install(discovery::sets_needed_by("cuda.h"), with_wheel);
  Result<> added = fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND,
                        "a kernel that launches another needs libcudadevrt.a of CUDA ",
                        maker.version.major, ", which was not found; set CUDA_HOME to a toolkit",
                        with_wheel.major == maker.version.major ? ", or run: " + wheel : "");
  // The driver refuses one of a newer release than its own.
  for (const std::string& path : loader::device_runtimes(maker)) {
    auto image = read_image_file(CUHITCH_IMAGE_LIBRARY, path.c_str());
    added = image ? add_input(std::move(*image)) : image.failure();
    if (added) break;
  }
  return added;
}

Result<> Linker::add_input(Image image) {
  if (driver_ && image.kind != lto_image) return driver_->add(std::move(image));
  for_nvjitlink_.push_back(std::move(image));
  return {};
}

Result<> Linker::add_code(const DeviceCode& code) {
  std::string name = concat("input ", input_count_ + 1, " (", code.arch, ")");
  if (!code.lto.empty()) {
    HITCH_TRY(require_nvjitlink("a program compiled with -dlto"));
    HITCH_LET(options, merged_options(options_, code.link_options));
    options_ = std::move(options);
    return add_input({lto_image, std::move(name), code.lto, {}});
  }
  if (driver_) return driver_->add(code, name);
  const bool takes_cubin =
      code.ptx.empty() || (code.arch == code_.arch && is_relocatable(code.cubin));
  HITCH_LET(image,
            read_image(CUHITCH_IMAGE_AUTO, takes_cubin ? code.cubin : code.ptx, std::move(name)));
  return add_input(std::move(image));
}

void Linker::take_notes(const DeviceCode& code) {
  append(code_.outlines, outlines_of(code));
  append(code_.names, code.names);
  append(code_.kernel_types, code.kernel_types);
  append(code_.views, code.views);
  code_.nvrtc = std::max(code_.nvrtc, code.nvrtc);
  // Code for sm_90a or sm_100f links only under that name.
  const auto own = compiler::parse_arch(code_.arch);
  const auto added = compiler::parse_arch(code.arch);
  if (own && added && own->variant != 'a' && added->variant != 0 && added->number == own->number) {
    code_.arch = compiler::arch_name({.number = own->number, .variant = added->variant});
  }
  ++input_count_;
}

Result<> Linker::add(Image image) {
  if (image.kind == CUHITCH_IMAGE_FATBINARY && !image.codes.empty()) return add(image.codes);
  return unless_linked([&]() -> Result<> {
    DeviceCode code = image.codes.empty() ? DeviceCode() : std::move(image.codes.front());
    if (image.kind == CUHITCH_IMAGE_PTX) code.ptx = image.bytes;
    HITCH_TRY(add_input(std::move(image)));
    take_notes(code);
    return {};
  });
}

Result<> Linker::add(std::span<const DeviceCode> codes) {
  return unless_linked([&]() -> Result<> {
    const DeviceCode* code = &codes.front();
    if (codes.size() > 1) {
      HITCH_LET(arch, compiler::parse_arch(code_.arch));
      HITCH_LET(fits, compiler::fits_for(codes, arch.number));
      code = fits.front().code;
    }
    HITCH_TRY(add_code(*code));
    take_notes(*code);
    return {};
  });
}

bool Linker::lacks_device_runtime() const {
  const auto any_input = [&](const auto& is) {
    return std::ranges::any_of(for_nvjitlink_, is) ||
           (driver_ && std::ranges::any_of(driver_->inputs(), is));
  };
  return any_input([](const Image& input) { return input.contents.needs_device_runtime; }) &&
         !any_input([](const Image& input) {
           return input.kind == CUHITCH_IMAGE_LIBRARY &&
                  input.bytes.find("cuda_device_runtime") != std::string::npos;
         });
}

Result<> Linker::complete() {
  if (input_count_ == 0) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the linker has nothing to link; add an input first");
  }
  if (lacks_device_runtime()) HITCH_TRY(add_device_runtime());
  if (driver_ && for_nvjitlink_.empty()) return driver_->complete(code_);
  std::vector<Image> inputs = for_nvjitlink_;
  if (driver_) append(inputs, driver_->inputs());
  HITCH_TRY(link_with_nvjitlink(inputs, options_, code_));
  for_nvjitlink_ = {};
  return driver_ ? driver_->close() : Result<>();
}

Result<std::unique_ptr<Program>> Linker::link() {
  std::unique_ptr<Program> linked;
  HITCH_TRY(unless_linked([&]() -> Result<> {
    HITCH_TRY(complete());
    linked = std::make_unique<Program>(std::vector{code_});
    is_linked_ = true;
    return {};
  }));
  return linked;
}

Result<std::unique_ptr<Linker>> create_linker() {
  HITCH_LET(scope, device::ContextScope::enter_current());
  HITCH_LET(arch, arch_of(scope.context()));
  return std::make_unique<Linker>(std::move(arch), &scope.context());
}

Result<std::unique_ptr<Linker>> create_linker(std::string_view arch) {
  HITCH_LET(parsed, compiler::parse_arch(arch));
  if (!parsed.has_cubin) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "arch is \"", arch,
                "\", but a link makes a cubin; pass one such as sm_90");
  }
  HITCH_TRY(require_nvjitlink("a link for a named architecture"));
  return std::make_unique<Linker>(compiler::arch_name(parsed), nullptr);
}

}  // namespace hitch
