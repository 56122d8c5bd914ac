#include "kernel/linker.hpp"

#include <algorithm>

#include "compiler/target.hpp"
#include "image/elf.hpp"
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

}  // namespace

Linker::Linker(std::string arch, const device::Context* context) {
  program_->code.arch = std::move(arch);
  if (context != nullptr) driver_.emplace(*context);
}

template <class Work>
Result<> Linker::unless_linked(const Work& work) {
  const auto locked = [&]() -> Result<> {
    const std::scoped_lock lock(mutex_);
    if (program_) return work();
    return fail(CUHITCH_ERROR_INVALID_STATE, "the linker has linked already; create another one");
  };
  if (!driver_) return locked();
  HITCH_LET(scope, driver_->enter());
  return locked();
}

Result<> Linker::add_device_runtime() {
  const Candidate maker = maker_of(program_->code);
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
    return add_input({lto_image, std::move(name), code.lto, {}});
  }
  if (driver_) return driver_->add(code, name);
  const bool takes_cubin =
      code.ptx.empty() || (code.arch == program_->code.arch && is_relocatable(code.cubin));
  HITCH_LET(image,
            read_image(CUHITCH_IMAGE_AUTO, takes_cubin ? code.cubin : code.ptx, std::move(name)));
  return add_input(std::move(image));
}

Result<> Linker::add(Image image) {
  return unless_linked([&]() -> Result<> {
    const std::string ptx = image.kind == CUHITCH_IMAGE_PTX ? image.bytes : "";
    HITCH_TRY(add_input(std::move(image)));
    if (!ptx.empty()) program_->input_ptx.push_back(ptx);
    ++input_count_;
    return {};
  });
}

Result<> Linker::add(const Program& program) {
  return unless_linked([&]() -> Result<> {
    const DeviceCode& code = program.code;
    HITCH_TRY(add_code(code));
    if (!code.ptx.empty()) program_->input_ptx.push_back(code.ptx);
    append(program_->input_ptx, program.input_ptx);
    append(program_->code.names, code.names);
    append(program_->code.kernel_types, code.kernel_types);
    program_->code.nvrtc = std::max(program_->code.nvrtc, code.nvrtc);
    ++input_count_;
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
  if (driver_ && for_nvjitlink_.empty()) return driver_->complete(program_->code);
  std::vector<Image> inputs = for_nvjitlink_;
  if (driver_) append(inputs, driver_->inputs());
  HITCH_TRY(link_with_nvjitlink(inputs, program_->code));
  for_nvjitlink_ = {};
  return driver_ ? driver_->close() : Result<>();
}

Result<std::unique_ptr<Program>> Linker::link() {
  std::unique_ptr<Program> linked;
  HITCH_TRY(unless_linked([&]() -> Result<> {
    HITCH_TRY(complete());
    linked = std::move(program_);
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
