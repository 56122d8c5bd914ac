#include "compiler/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "compiler/compile_thread.hpp"
#include "platform/system.hpp"
#include "source/ascii_names.hpp"
#include "source/lexer.hpp"
#include "source/source_text.hpp"
#include "status/codes.hpp"

// The function of that name in `nvrtc`, or null.
#define HITCH_FIND(function) reinterpret_cast<decltype(&function)>(nvrtc.library.symbol(#function))

namespace hitch::compiler {
namespace {

using loader::LoadedLibrary;

struct Functions {
  decltype(&nvrtcCreateProgram) create;
  decltype(&nvrtcDestroyProgram) destroy;
  decltype(&nvrtcAddNameExpression) add_name;
  decltype(&nvrtcCompileProgram) compile;
  decltype(&nvrtcGetLoweredName) lowered_name;
  decltype(&nvrtcGetProgramLogSize) log_size;
  decltype(&nvrtcGetProgramLog) log;
  decltype(&nvrtcGetPTXSize) ptx_size;
  decltype(&nvrtcGetPTX) ptx;
  // Null in 11.0.
  decltype(&nvrtcGetCUBINSize) cubin_size;
  decltype(&nvrtcGetCUBIN) cubin;
};

Result<Functions> find_functions(const LoadedLibrary& nvrtc) {
  const Functions found{HITCH_FIND(nvrtcCreateProgram),
                        HITCH_FIND(nvrtcDestroyProgram),
                        HITCH_FIND(nvrtcAddNameExpression),
                        HITCH_FIND(nvrtcCompileProgram),
                        HITCH_FIND(nvrtcGetLoweredName),
                        HITCH_FIND(nvrtcGetProgramLogSize),
                        HITCH_FIND(nvrtcGetProgramLog),
                        HITCH_FIND(nvrtcGetPTXSize),
                        HITCH_FIND(nvrtcGetPTX),
                        HITCH_FIND(nvrtcGetCUBINSize),
                        HITCH_FIND(nvrtcGetCUBIN)};
  if (found.create && found.destroy && found.add_name && found.compile && found.lowered_name &&
      found.log_size && found.log && found.ptx_size && found.ptx) {
    return found;
  }
  return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, nvrtc.candidate.path,
              " lacks functions that every NVRTC has; install it again");
}

// Libraries that have finished a compile. Should there be more, the rest just count as new.
class Seasoned {
 public:
  [[nodiscard]] bool has(const LoadedLibrary& nvrtc) const {
    return std::ranges::any_of(slots_, [&](const auto& slot) { return slot == &nvrtc; });
  }

  void add(const LoadedLibrary& nvrtc) {
    for (auto& slot : slots_) {
      const LoadedLibrary* held = nullptr;
      if (slot.compare_exchange_strong(held, &nvrtc) || held == &nvrtc) return;
    }
  }

 private:
  std::array<std::atomic<const LoadedLibrary*>, 16> slots_{};
};

// Only a compile that reaches the assembler makes that part's static objects.
constinit Seasoned made_ptx;
constinit Seasoned made_cubin;

// An NVRTC program. After a call has failed, the later ones do nothing.
class Run {
 public:
  Run(const Functions& functions, const Request& request, const std::string& source)
      : functions_(functions) {
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const SourceFile& header : request.headers) {
      texts.push_back(header.text.c_str());
      names.push_back(header.name.c_str());
    }
    call(functions.create, &program_, source.c_str(), request.source.name.c_str(),
         static_cast<int>(texts.size()), texts.data(), names.data());
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() {
    if (program_ != nullptr) functions_.destroy(&program_);
  }

  [[nodiscard]] nvrtcResult result() const { return result_; }

  void add_names(std::span<const std::string> expressions) {
    for (const std::string& name : expressions) call(functions_.add_name, program_, name.c_str());
  }

  // Gives the log.
  std::string compile(std::span<const std::string> arguments) {
    if (result_ != NVRTC_SUCCESS) return {};
    std::vector<const char*> words;
    for (const std::string& argument : arguments) words.push_back(argument.c_str());
    const nvrtcResult compiled =
        functions_.compile(program_, static_cast<int>(words.size()), words.data());
    std::string log = valid_utf8(text(functions_.log_size, functions_.log));
    if (compiled != NVRTC_SUCCESS) result_ = compiled;
    return log;
  }

  std::string lowered_name(const std::string& expression) {
    const char* symbol = nullptr;
    call(functions_.lowered_name, program_, expression.c_str(), &symbol);
    return symbol != nullptr ? symbol : "";
  }

  using GetSize = decltype(Functions::ptx_size);
  using GetBytes = decltype(Functions::ptx);

  std::string bytes(GetSize get_size, GetBytes get) {
    std::size_t size = 0;
    if (get_size != nullptr && get != nullptr) call(get_size, program_, &size);
    std::string content(size, '\0');
    if (size != 0) call(get, program_, content.data());
    return content;
  }

  std::string text(GetSize get_size, GetBytes get) {
    std::string content = bytes(get_size, get);
    content.erase(content.find_last_not_of('\0') + 1);
    return content;
  }

 private:
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) {
    if (result_ == NVRTC_SUCCESS) result_ = function(arguments...);
  }

  const Functions& functions_;
  nvrtcProgram program_ = nullptr;
  nvrtcResult result_ = NVRTC_SUCCESS;
};

// NVRTC calls it an unrecognized token, and shows a line that looks right.
std::string advice_on_foreign_letters(std::string_view source) {
  source::Lexer lexer(source);
  for (source::Token token = lexer.next(); token.kind != source::Token::Kind::end;
       token = lexer.next()) {
    if (token.kind != source::Token::Kind::word || source::is_ascii(token.text)) continue;
    const auto before = source.substr(0, lexer.offset_of(&token.text.front()));
    return concat("; line ", 1 + std::ranges::count(before, '\n'),
                  " has a character that is not ASCII, such as a no-break space or a curly quote "
                  "from a web page, so type it again");
  }
  return {};
}

std::string advice_on_header(std::string_view name, const Candidate& nvrtc) {
  constexpr std::string_view standard =
      " algorithm array assert.h cassert cfloat climits cmath complex cstddef cstdint cstdio "
      "cstdlib cstring float.h inttypes.h iostream limits limits.h math.h stddef.h stdint.h "
      "stdio.h stdlib.h string string.h tuple type_traits utility vector ";
  if (standard.find(concat(" ", name, " ")) != std::string_view::npos) {
    return "; NVRTC has no standard library, which the host's headers such as cuda.h need too: "
           "printf and the math functions need no header, and <cuda/std/cstdint> and its kin "
           "have the rest";
  }
  if (nvrtc.include_dirs.empty()) {
    return concat(
        "; if the missing header is one of CUDA's, note that none came with ", nvrtc.path,
        ": install the CUDA runtime's package of that release, or give an include folder");
  }
  for (const char* folder : {"cuda/", "nv/", "cub/", "thrust/"}) {
    if (!name.starts_with(folder)) continue;
    return concat("; ", name, " is part of CCCL, which is missing or too old here: install its ",
                  "package, such as with: pip install nvidia-cuda-cccl",
                  nvrtc.version.major < 13 ? concat("-cu", nvrtc.version.major) : "");
  }
  return {};
}

std::string advice(nvrtcResult result, const Request& request, const Candidate& nvrtc,
                   std::string_view log) {
  if (log.find("unrecognized token") != std::string_view::npos) {
    return advice_on_foreign_letters(request.source.text);
  }
  if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
    return concat("; the nvrtc-builtins library of the same release must lie beside ", nvrtc.path);
  }
  constexpr std::string_view missing = "open source file \"";
  const std::size_t at = log.find(missing);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = log.substr(at + missing.size());
  return advice_on_header(rest.substr(0, rest.find('"')), nvrtc);
}

Failure compile_failure(nvrtcResult result, const Request& request, const Candidate& nvrtc,
                        const DeviceCode& code) {
  const cuhitch_status status = make_status(CUHITCH_DOMAIN_NVRTC, result);
  const std::string cause =
      result == NVRTC_ERROR_COMPILATION ? "" : concat(" (", describe_status(status).name, ")");
  return {status,
          concat(request.source.name, " did not compile for ", code.arch, " with NVRTC ",
                 to_string(nvrtc.version), cause, advice(result, request, nvrtc, code.log)),
          code.log};
}

}  // namespace

std::vector<int> listed_archs(const LoadedLibrary& nvrtc) {
  const auto get_count = HITCH_FIND(nvrtcGetNumSupportedArchs);
  const auto get_archs = HITCH_FIND(nvrtcGetSupportedArchs);
  std::vector<int> archs;
  int count = 0;
  if (!get_count || !get_archs) return archs;
  // Without an answer, the compile that follows finds the same obstacle and reports it.
  (void)run_on_compile_thread(false, [&] {
    if (get_count(&count) != NVRTC_SUCCESS || count <= 0) return;
    archs.resize(count);
    if (get_archs(archs.data()) != NVRTC_SUCCESS) archs.clear();
  });
  return archs;
}

Result<Compiled> run_nvrtc(const LoadedLibrary& nvrtc, const Request& request,
                           const std::string& arch, std::string_view extra_text,
                           std::span<const std::string> extra_expressions) {
  HITCH_LET(functions, find_functions(nvrtc));
  const auto renamed = platform::this_system == platform::System::windows
                           ? source::with_ascii_names(request)
                           : std::nullopt;
  const Request& input = renamed ? *renamed : request;
  Compiled compiled;
  DeviceCode& code = compiled.code;
  code.arch = arch;
  code.nvrtc = nvrtc.candidate.version;
  nvrtcResult result = NVRTC_SUCCESS;
  const Seasoned& seasoned = arch.starts_with("sm_") ? made_cubin : made_ptx;
  HITCH_TRY(run_on_compile_thread(!seasoned.has(nvrtc), [&] {
    Run run(functions, input, concat(input.source.text, extra_text));
    run.add_names(request.names);
    run.add_names(extra_expressions);
    code.log = run.compile(nvrtc_arguments(input.options, arch, nvrtc.candidate));
    if (renamed) code.log = valid_utf8(source::with_real_names(code.log));
    code.ptx = run.text(functions.ptx_size, functions.ptx);
    code.cubin = run.bytes(functions.cubin_size, functions.cubin);
    for (const std::string& name : request.names)
      code.names.push_back({name, run.lowered_name(name)});
    for (const std::string& name : extra_expressions) {
      compiled.extra_names.push_back(run.lowered_name(name));
    }
    result = run.result();
  }));
  if (result != NVRTC_SUCCESS) return compile_failure(result, request, nvrtc.candidate, code);
  if (code.cubin.empty() && code.ptx.empty()) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "NVRTC made neither a cubin nor PTX of ",
                request.source.name, "; leave out options for other output, such as -dlto");
  }
  made_ptx.add(nvrtc);
  if (!code.cubin.empty()) made_cubin.add(nvrtc);
  return compiled;
}

}  // namespace hitch::compiler
