#include "compiler/generate.hpp"

#include <algorithm>
#include <set>

#include "compiler/kernel_types.hpp"
#include "compiler/view_layouts.hpp"
#include "source/dependencies.hpp"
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

// The standard headers that nvcc gives every source, as far as this log misses their names.
std::set<std::string> headers_missed_in(std::string_view log) {
  std::set<std::string> headers;
  for (const std::string_view opening : {"identifier \"", "\"std\" has no member \""}) {
    for (std::size_t at = 0; (at = log.find(opening, at)) != std::string_view::npos;) {
      at += opening.size();
      source::add_implied_headers(log.substr(at, log.find('"', at) - at), headers);
    }
  }
  return headers;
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
  if (*code) learn_views(**code, setup, input, kernels);
  return std::move(*code);
}

bool lacks_annotations(std::string_view log) {
  return log.find("not allowed in JIT mode") != log.npos ||
         log.find("__host__ function") != log.npos;
}

Result<DeviceCode> compile_with_headers(const Setup& setup, const Request& request,
                                        const source::Dependencies& dependencies,
                                        const std::vector<KernelName>& kernels) {
  Request input = source::with_files_in_memory(request, dependencies);
  input.headers.push_back(source::prelude());
  input.options.pre_includes.insert(input.options.pre_includes.begin(), input.headers.back().name);
  return compile_typed(setup, input, kernels);
}

}  // namespace

// nvcc gives every source some standard headers, and takes functions with no annotation. Only a
// source that needs those gets them here. The headers would clash with what a source for NVRTC
// declares for itself, and -default-device adds more of CCCL's constants to the code.
Result<DeviceCode> generate_code(const Setup& setup, const Request& request) {
  Request input = request;
  std::vector<std::string>& options = input.options.others;
  const auto find_dependencies = [&] {
    return source::find_all_dependencies(input, setup.headers.folders, setup.watch);
  };
  source::Dependencies dependencies = find_dependencies();
  std::vector<KernelName> kernels;
  if (ends_cleanly(request.source.text)) kernels = guess_kernels(request, dependencies);
  const auto imply = [&](const std::set<std::string>& headers) {
    std::vector<std::string>& given = input.options.pre_includes;
    const std::size_t count = given.size();
    for (const std::string& header : headers) {
      if (std::ranges::count(given, header) == 0) given.insert(given.begin(), header);
    }
    if (given.size() != count) dependencies = find_dependencies();
    return given.size() != count;
  };
  std::set<std::string> tested;
  for (const std::string& word : dependencies.tested) source::add_header_of_macro(word, tested);
  imply(tested);
  if (dependencies.tested.contains("INFINITY") || dependencies.tested.contains("NAN")) {
    options.emplace_back("-D__CUHITCH_TESTS_MACROS");
  }
  for (;;) {
    auto code = compile_with_headers(setup, input, dependencies, kernels);
    if (code) return code;
    const std::string& log = code.failure().log();
    const bool annotates =
        lacks_annotations(log) && std::ranges::count(options, "-default-device") == 0;
    if (annotates) options.emplace_back("-default-device");
    if (imply(headers_missed_in(log))) {
      // That was made without them.
      std::erase_if(options,
                    [](const std::string& each) { return each.starts_with("--use-pch="); });
    } else if (!annotates) {
      return code;
    }
  }
}

}  // namespace hitch::compiler
