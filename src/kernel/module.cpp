#include "kernel/module.hpp"

#include "compiler/target.hpp"
#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "image/elf.hpp"
#include "kernel/jit.hpp"
#include "kernel/linker.hpp"
#include "memory/buffer.hpp"
#include "status/codes.hpp"

namespace hitch {
namespace {

Result<> load_into(Module& module, const std::string& image, std::string_view name) {
  // The driver would load such a cubin without a word.
  if (const auto& unresolved = module.catalogue.contents.unresolved; !unresolved.empty()) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "cannot load ", name, ": it refers to ",
                valid_utf8(unresolved.front()),
                ", which it does not define; link it with the code that does");
  }
  // The driver's load waits for the whole context anyway.
  HITCH_TRY(device::collect(module.context(), device::Effort::aside));
  HITCH_TRY(device::obtain(module.context(), {}, [&]() -> Result<> {
    JitLog log;
    const CUresult code = HITCH_RAW(cuModuleLoadDataEx, &module.native, image.c_str(),
                                    JitLog::option_count, log.options(), log.values());
    if (code == CUDA_SUCCESS) return {};
    return jit_failure({concat("load ", name), "cuModuleLoadDataEx", image}, code, log,
                       module.context());
  }));
  module.capacity = image.size();
  for (const std::string& global : module.catalogue.contents.globals) {
    std::size_t size = 0;
    static_cast<void>(HITCH_RAW(cuModuleGetGlobal, nullptr, &size, module.native, global.c_str()));
    module.capacity += size;
  }
  return {};
}

// Drivers before CUDA 12.4 cannot tell.
std::vector<std::string> kernels_by_driver(CUmodule module) {
  unsigned count = 0;
  if (HITCH_RAW(cuModuleGetFunctionCount, &count, module) != CUDA_SUCCESS) return {};
  std::vector<CUfunction> functions(count);
  if (HITCH_RAW(cuModuleEnumerateFunctions, functions.data(), count, module) != CUDA_SUCCESS) {
    return {};
  }
  std::vector<std::string> symbols;
  for (CUfunction function : functions) {
    const char* symbol = nullptr;
    if (HITCH_RAW(cuFuncGetName, &symbol, function) == CUDA_SUCCESS) symbols.emplace_back(symbol);
  }
  return symbols;
}

// The driver would load such code without its kernels, and without a word.
template <class Input>
Result<std::unique_ptr<Module>> link_and_load(Input&& input) {
  HITCH_LET(linker, create_linker());
  HITCH_TRY(linker->add(std::forward<Input>(input)));
  const auto linked = linker->link();
  return linked ? load_module(**linked) : linked.failure();
}

Result<std::unique_ptr<Module>> load_fit(const compiler::Fit& fit, const device::Context& context) {
  const DeviceCode& code = *fit.code;
  HITCH_LET(catalogue, catalogue_of(code));
  if (!code.lto.empty() ||
      (catalogue.contents.needs_device_runtime && (!fit.is_cubin || is_relocatable(code.cubin)))) {
    return link_and_load(std::span(&code, 1));
  }
  auto module = std::make_unique<Module>(context);
  module->catalogue = std::move(catalogue);
  HITCH_TRY(
      load_into(*module, fit.is_cubin ? code.cubin : code.ptx,
                concat("the program's ", fit.is_cubin ? "cubin" : "PTX", " for ", code.arch)));
  return module;
}

// An older driver takes a newer cubin but not newer PTX. PTX serves where no cubin does.
Result<std::unique_ptr<Module>> load_best(std::span<const DeviceCode> codes) {
  HITCH_LET(scope, device::ContextScope::enter_current());
  HITCH_LET(capability, device::compute_capability(scope.context().device));
  HITCH_LET(fits, compiler::fits_for(codes, capability));
  for (auto fit = fits.begin();; ++fit) {
    auto module = load_fit(*fit, scope.context());
    if (module || fit + 1 == fits.end()) return module;
    const cuhitch_status status = module.failure().status();
    if (domain_of(status) != CUHITCH_DOMAIN_DRIVER ||
        !is_unusable_cubin(static_cast<CUresult>(code_of(status)))) {
      return module;
    }
  }
}

// The driver calls an empty name an invalid value.
bool is_not_found(CUresult code, const std::string& symbol) {
  return code == CUDA_ERROR_NOT_FOUND || (code == CUDA_ERROR_INVALID_VALUE && symbol.empty());
}

}  // namespace

Result<> Module::release_native() {
  HITCH_TRY(device::wait_for_queued_work());
  return HITCH_DRIVER(cuModuleUnload, native);
}

Result<std::unique_ptr<Module>> load_module(const Program& program) {
  return load_best(program.codes);
}

Result<std::unique_ptr<Module>> load_module(Image image) {
  if (image.kind == CUHITCH_IMAGE_OBJECT || image.kind == CUHITCH_IMAGE_LIBRARY) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, image.name, " is ", describe_image_kind(image.kind),
                ", which cannot be loaded as it is; give it to a linker");
  }
  if (image.kind == CUHITCH_IMAGE_FATBINARY && !image.codes.empty()) return load_best(image.codes);
  if (image.contents.needs_device_runtime && image.kind != CUHITCH_IMAGE_FATBINARY)
    return link_and_load(std::move(image));
  HITCH_LET(scope, device::ContextScope::enter_current());
  auto module = std::make_unique<Module>(scope.context());
  module->catalogue.contents = std::move(image.contents);
  HITCH_TRY(load_into(*module, image.bytes, image.name));
  if (Contents& contents = module->catalogue.contents; contents.is_partial) {
    for (std::string& symbol : kernels_by_driver(module->native)) {
      contents.binary_kernels.push_back({std::move(symbol), std::nullopt});
    }
  }
  return module;
}

Result<CUfunction> find_function(const Module& module, const std::string& symbol,
                                 std::string_view name) {
  CUfunction function = nullptr;
  const CUresult code = HITCH_RAW(cuModuleGetFunction, &function, module.native, symbol.c_str());
  if (is_not_found(code, symbol)) return module.catalogue.no_such_kernel(name);
  HITCH_TRY(dispatch::check_driver("cuModuleGetFunction", code));
  return function;
}

Result<> publish_global(const Lease<Module>& module, std::string_view name,
                        cuhitch_buffer* buffer) {
  HITCH_LET(scope, module->enter());
  const std::string symbol = module->catalogue.symbol_for(name);
  CUdeviceptr address = 0;
  std::size_t size = 0;
  const CUresult code =
      HITCH_RAW(cuModuleGetGlobal, &address, &size, module->native, symbol.c_str());
  if (is_not_found(code, symbol)) return module->catalogue.no_such_global(name);
  HITCH_TRY(dispatch::check_driver("cuModuleGetGlobal", code));
  return device::publish_kept_buffer(scope.context(), address, size, module.share(), buffer);
}

}  // namespace hitch
