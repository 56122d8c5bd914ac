#include "compiler/generate.hpp"

#include <set>

#include "compiler/kernel_types.hpp"
#include "compiler/nvrtc.hpp"

namespace hitch::compiler {
namespace {

std::vector<std::string> guess_kernels(const Request& request,
                                       const source::Dependencies& dependencies) {
  std::set<std::string> names;
  const auto add = [&](const SourceFile& file) {
    for (std::string& name : guess_c_kernels(file.text)) names.insert(std::move(name));
  };
  add(request.source);
  for (const SourceFile& header : request.headers) add(header);
  for (const source::Unit& unit : dependencies.units) add(unit.file);
  return {names.begin(), names.end()};
}

// Nothing, unless the question left no trace in the result.
std::optional<DeviceCode> compile_with_types(const loader::LoadedLibrary& nvrtc,
                                             const Request& request, const std::string& arch,
                                             std::span<const std::string> kernels) {
  if (kernels.empty() || request.options.dialect == "c++03") return std::nullopt;
  const TypeQuestion question = ask_for_types(kernels, request.names);
  auto compiled = run_nvrtc(nvrtc, request, arch, question.text, question.expressions);
  if (!compiled || mentions_type_question(compiled->code.log)) return std::nullopt;
  compiled->code.kernel_types = read_types(compiled->extra_names);
  return std::move(compiled->code);
}

// Kernels that macros make show only in the PTX, and take a second run, without the assembler.
void complete_types(DeviceCode& code, const loader::LoadedLibrary& nvrtc, const Request& request) {
  std::set<std::string> untyped;
  for (std::string& symbol : unmangled_kernels(code.ptx)) untyped.insert(std::move(symbol));
  std::erase_if(code.kernel_types,
                [&](const KernelType& type) { return untyped.erase(type.symbol) == 0; });
  const std::string ptx_arch = "compute" + code.arch.substr(code.arch.find('_'));
  const std::vector<std::string> kernels(untyped.begin(), untyped.end());
  auto second = compile_with_types(nvrtc, request, ptx_arch, kernels);
  if (!second) return;
  for (KernelType& type : second->kernel_types) {
    if (untyped.erase(type.symbol) != 0) code.kernel_types.push_back(std::move(type));
  }
}

}  // namespace

Result<DeviceCode> generate_code(const loader::LoadedLibrary& nvrtc, const Request& request,
                                 const source::Dependencies& dependencies,
                                 const std::string& arch) {
  std::optional<Request> in_memory;
  if (dependencies.needs_memory) in_memory = source::with_files_in_memory(request, dependencies);
  const Request& input = in_memory ? *in_memory : request;

  std::optional<DeviceCode> code;
  if (ends_cleanly(request.source.text)) {
    code = compile_with_types(nvrtc, input, arch, guess_kernels(request, dependencies));
  }
  // The source alone decides whether it compiles, and what the log says.
  if (!code) {
    HITCH_LET(compiled, run_nvrtc(nvrtc, input, arch));
    code = std::move(compiled.code);
  }
  complete_types(*code, nvrtc, input);
  return std::move(*code);
}

}  // namespace hitch::compiler
