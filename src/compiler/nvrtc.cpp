#include "compiler/nvrtc.hpp"

#include <nvrtc.h>

#include "compiler/advice.hpp"
#include "compiler/compile_thread.hpp"
#include "platform/process.hpp"
#include "platform/system.hpp"
#include "source/ascii_names.hpp"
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
  // Null in 11.
  decltype(&nvrtcGetLTOIRSize) lto_size;
  decltype(&nvrtcGetLTOIR) lto;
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
                        HITCH_FIND(nvrtcGetCUBIN),
                        HITCH_FIND(nvrtcGetLTOIRSize),
                        HITCH_FIND(nvrtcGetLTOIR)};
  if (found.create && found.destroy && found.add_name && found.compile && found.lowered_name &&
      found.log_size && found.log && found.ptx_size && found.ptx) {
    return found;
  }
  return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, nvrtc.candidate.path,
              " lacks functions that every NVRTC has; install it again");
}

// An NVRTC program. After a call has failed, the later ones do nothing.
class Run {
 public:
  Run(const Functions& functions, const Request& request, const Extras& extras)
      : functions_(functions) {
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const auto* headers : {&request.headers, &extras.headers}) {
      for (const SourceFile& header : *headers) {
        texts.push_back(header.text.c_str());
        names.push_back(header.name.c_str());
      }
    }
    const std::string source = request.source.text + extras.text;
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

Failure compile_failure(nvrtcResult result, const Request& request, const Setup& setup,
                        const DeviceCode& code) {
  const cuhitch_status status = make_status(CUHITCH_DOMAIN_NVRTC, result);
  const std::string cause =
      result == NVRTC_ERROR_COMPILATION ? "" : concat(" (", describe_status(status).name, ")");
  const Candidate& nvrtc = setup.nvrtc.candidate;
  const std::string advice =
      result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
          ? concat("; the nvrtc-builtins library of the same release must lie beside ", nvrtc.path)
          : advise(code.log, request, nvrtc.version, setup.headers);
  return {status,
          concat(request.source.name, " did not compile for ", code.arch, " with NVRTC ",
                 to_string(code.nvrtc), cause, advice),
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
  (void)run_on_compile_thread([&] {
    if (get_count(&count) != NVRTC_SUCCESS || count <= 0) return;
    archs.resize(count);
    if (get_archs(archs.data()) != NVRTC_SUCCESS) archs.clear();
  });
  return archs;
}

void enlarge_precompiled_heap(const LoadedLibrary& nvrtc) {
  constexpr std::size_t wanted = std::size_t{768} << 20;
  const auto get_size = HITCH_FIND(nvrtcGetPCHHeapSize);
  const auto set_size = HITCH_FIND(nvrtcSetPCHHeapSize);
  if (!get_size || !set_size || !platform::has_room_for(4 * wanted)) return;
  (void)run_on_compile_thread([&] {
    std::size_t size = 0;
    if (get_size(&size) == NVRTC_SUCCESS && size < wanted) set_size(wanted);
  });
}

Result<> install_bundled_headers(const LoadedLibrary& nvrtc, const std::string& folder) {
  const auto install = HITCH_FIND(nvrtcInstallBundledHeaders);
  if (install == nullptr) return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "it bundles no headers");
  Result<> outcome;
  HITCH_TRY(run_on_compile_thread([&] {
    const char* log = nullptr;
    if (install(folder.c_str(), 0, &log) != NVRTC_SUCCESS) {
      outcome = fail(CUHITCH_ERROR_FILE, log != nullptr ? log : "NVRTC gave no reason");
    }
  }));
  return outcome;
}

Result<Compiled> run_nvrtc(const Setup& setup, const Request& request, const Extras& extras) {
  const LoadedLibrary& nvrtc = setup.nvrtc;
  const std::string& arch = setup.arch;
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
  HITCH_TRY(run_on_compile_thread([&] {
    platform::listen_to_opens(setup.listener);
    Run run(functions, input, extras);
    run.add_names(request.names);
    run.add_names(extras.expressions);
    code.log = run.compile(nvrtc_arguments(input.options, arch, code.nvrtc, setup.headers.folders));
    if (renamed) code.log = valid_utf8(source::with_real_names(code.log));
    code.ptx = run.text(functions.ptx_size, functions.ptx);
    code.cubin = run.bytes(functions.cubin_size, functions.cubin);
    if (code.cubin.empty() && code.ptx.empty())
      code.lto = run.bytes(functions.lto_size, functions.lto);
    for (const std::string& name : request.names)
      code.names.push_back({name, run.lowered_name(name)});
    for (const std::string& name : extras.expressions) {
      compiled.extra_names.push_back(run.lowered_name(name));
    }
    result = run.result();
  }));
  if (result != NVRTC_SUCCESS) return compile_failure(result, request, setup, code);
  if (code.cubin.empty() && code.ptx.empty() && code.lto.empty()) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "NVRTC made neither a cubin nor PTX of ",
                request.source.name,
                "; leave out options for other output. -dlto needs NVRTC 12 or newer");
  }
  if (!code.lto.empty()) {
    for (const std::string& option : request.options.for_linker) code.link_options += option + "\n";
  }
  return compiled;
}

}  // namespace hitch::compiler
