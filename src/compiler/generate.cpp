#include "compiler/generate.hpp"

#include <algorithm>
#include <set>

#include "compiler/kernel_types.hpp"
#include "source/in_memory.hpp"
#include "source/macros.hpp"
#include "source/stand_ins.hpp"

namespace hitch::compiler {
namespace {

std::vector<KernelName> guess_kernels(const Request& request,
                                      const source::Dependencies& dependencies) {
  std::vector<std::string_view> texts{request.source.text};
  for (const SourceFile& header : request.headers) texts.emplace_back(header.text);
  for (const source::Unit& unit : dependencies.units) {
    if (!unit.is_stand_in) texts.emplace_back(unit.file.text);
  }
  source::Macros macros;
  macros.learn(request.options.definitions);
  for (const std::string_view text : texts) macros.learn(text);
  std::set<std::string> names;
  std::vector<KernelName> kernels;
  for (const std::string_view text : texts) {
    for (KernelName& kernel : guess_c_kernels(macros.expand(text))) {
      if (names.insert(kernel.name).second) kernels.push_back(std::move(kernel));
    }
  }
  return kernels;
}

// Nothing, unless a question leaves no trace in the result. That may be the source's own error.
std::optional<Result<DeviceCode>> compile_with_types(const Setup& setup, const Request& request,
                                                     std::vector<KernelName> kernels) {
  constexpr int most_questions = 4;
  if (request.options.dialect == "c++03") return std::nullopt;
  for (int round = 0; round < most_questions && !kernels.empty(); ++round) {
    auto compiled = run_nvrtc(setup, request, ask_for_types(kernels, request));
    const std::string log(compiled ? compiled->code.log : compiled.failure().log());
    if (mentions_type_question(log)) {
      kernels = revise_question(std::move(kernels), log);
      continue;
    }
    if (!compiled) return compiled.failure();
    compiled->code.kernel_types = read_types(compiled->extra_names);
    return std::move(compiled->code);
  }
  return std::nullopt;
}

// Kernels that the guess missed show in the PTX, and take a second run, without the assembler.
void complete_types(DeviceCode& code, Setup setup, const Request& request,
                    std::span<const KernelName> asked) {
  std::set<std::string> untyped;
  for (std::string& symbol : unmangled_kernels(code.ptx)) untyped.insert(std::move(symbol));
  std::erase_if(code.kernel_types,
                [&](const KernelType& type) { return untyped.erase(type.symbol) == 0; });
  std::vector<KernelName> kernels;
  for (const std::string& symbol : untyped) {
    if (std::ranges::count(asked, symbol, &KernelName::name) == 0) kernels.push_back({symbol, {}});
  }
  setup.arch = "compute" + code.arch.substr(code.arch.find('_'));
  if (auto second = compile_with_types(setup, request, std::move(kernels)); second && *second) {
    for (KernelType& type : (*second)->kernel_types) {
      if (untyped.erase(type.symbol) != 0) code.kernel_types.push_back(std::move(type));
    }
  }
  for (const std::string& symbol : untyped) {
    code.log += concat(request.source.name, ": note: the C++ types of the parameters of \"", symbol,
                       "\" could not be learnt, so its launches check only what the PTX tells\n");
  }
}

bool lacks_math_constant(std::string_view log) {
  constexpr std::string_view opening = "identifier \"";
  const std::string_view constants = source::math_constants();
  for (std::size_t at = 0; (at = log.find(opening)) != std::string_view::npos;) {
    log.remove_prefix(at + opening.size());
    const std::string_view name = log.substr(0, log.find('"'));
    if (constants.find(concat("#define ", name, " ")) != std::string_view::npos ||
        constants.find(concat("float ", name, " ")) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

Result<DeviceCode> compile_typed(const Setup& setup, const Request& input,
                                 std::vector<KernelName> kernels) {
  auto code = compile_with_types(setup, input, kernels);
  // The source alone decides whether it compiles, and what the log says.
  if (!code) {
    HITCH_LET(compiled, run_nvrtc(setup, input));
    code = std::move(compiled.code);
    kernels.clear();
  }
  if (*code && (*code)->lto.empty()) complete_types(**code, setup, input, kernels);
  return std::move(*code);
}

}  // namespace

Result<DeviceCode> generate_code(const Setup& setup, const Request& request,
                                 const source::Dependencies& dependencies) {
  Request input = source::with_files_in_memory(request, dependencies);
  std::vector<KernelName> kernels;
  if (ends_cleanly(request.source.text)) kernels = guess_kernels(request, dependencies);
  auto code = compile_typed(setup, input, kernels);
  if (code || !lacks_math_constant(code.failure().log())) return code;
  // Given at once, they would clash with those that a source for NVRTC declares for itself.
  input.headers.push_back(
      {concat(source::stand_in_prefix, "constants"), std::string(source::math_constants())});
  input.options.pre_includes.insert(input.options.pre_includes.begin(), input.headers.back().name);
  // That was made without them.
  std::erase_if(input.options.others,
                [](const std::string& option) { return option.starts_with("--use-pch="); });
  return compile_typed(setup, input, kernels);
}

}  // namespace hitch::compiler
