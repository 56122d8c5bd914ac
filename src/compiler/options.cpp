#include "compiler/options.hpp"

#include <algorithm>
#include <array>

#include "platform/system.hpp"

namespace hitch::compiler {
namespace {

enum class Role : std::uint8_t {
  plain,
  arch,
  dialect,
  include_dir,
  pre_include,
  macro,
  assembler,
  no_source_include,
  line_information,
  stack_limit,
  // These reach the linker too.
  floating_point,
  fast_math,
  register_limit,
  // nvcc's way to name an architecture.
  generate_code,
  host_compiler,
  // Given anyway, or only for nvcc's host code or its choice of output.
  ignored,
};

struct Known {
  std::string_view name;
  std::string_view short_name;
  Role role = Role::plain;
  // Whether the next word is its value, where no '=' gives one.
  bool takes_word = false;
};

// An option that is not here still reaches NVRTC. But it may read or write a file, as those for
// precompiled headers and time traces do, so its result is not cached.
constexpr auto known_options = std::to_array<Known>({
    {"--gpu-architecture", "-arch", Role::arch, true},
    {"--std", "-std", Role::dialect, true},
    {"--include-path", "-I", Role::include_dir, true},
    {"--pre-include", "-include", Role::pre_include, true},
    {"--define-macro", "-D", Role::macro, true},
    {"--undefine-macro", "-U", Role::plain, true},
    {"--ptxas-options", "-Xptxas", Role::assembler, true},
    {"--no-source-include", "-no-source-include", Role::no_source_include},
    {"--device-debug", "-G", Role::line_information},
    {"--generate-line-info", "-lineinfo", Role::line_information},
    {"--modify-stack-limit", "-modify-stack-limit", Role::stack_limit},
    {"--no-cache", "-no-cache", Role::ignored},
    {"--brief-diagnostics", "-brief-diag"},
    {"--builtin-initializer-list", "-builtin-initializer-list"},
    {"--builtin-move-forward", "-builtin-move-forward"},
    {"--device-as-default-execution-space", "-default-device"},
    {"--device-c", "-dc"},
    {"--device-float128", "-device-float128"},
    {"--device-int128", "-device-int128"},
    {"--device-stack-protector", "-device-stack-protector"},
    {"--device-w", "-dw"},
    {"--diag-error", "-diag-error", Role::plain, true},
    {"--diag-suppress", "-diag-suppress", Role::plain, true},
    {"--diag-warn", "-diag-warn", Role::plain, true},
    {"--disable-warnings", "-w"},
    {"--display-error-number", "-err-no"},
    {"--dopt", "-dopt", Role::plain, true},
    {"--extensible-whole-program", "-ewp"},
    {"--extra-device-vectorization", "-extra-device-vectorization"},
    {"--fdevice-syntax-only", "-fdevice-syntax-only"},
    {"--fmad", "-fmad", Role::floating_point, true},
    {"--frandom-seed", "-frandom-seed"},
    {"--ftz", "-ftz", Role::floating_point, true},
    {"--jump-table-density", "-jtd"},
    {"--maxrregcount", "-maxrregcount", Role::register_limit, true},
    {"--minimal", "-minimal"},
    {"--no-display-error-number", "-no-err-no"},
    {"--Ofast-compile", "-Ofc"},
    {"--optimization-info", "-opt-info"},
    {"--prec-div", "-prec-div", Role::floating_point, true},
    {"--prec-sqrt", "-prec-sqrt", Role::floating_point, true},
    {"--relocatable-device-code", "-rdc", Role::plain, true},
    {"--dlink-time-opt", "-dlto"},
    {"--restrict", "-restrict"},
    {"--split-compile", "-split-compile"},
    {"--use_fast_math", "-use_fast_math", Role::fast_math},
    {"--version-ident", "-dQ"},
    {"--warning-as-error", "-Werror", Role::plain, true},
    // The rest are nvcc's alone.
    {"--generate-code", "-gencode", Role::generate_code, true},
    {"--system-include", "-isystem", Role::include_dir, true},
    {"--compile", "-c", Role::ignored},
    {"--compiler-bindir", "-ccbin", Role::ignored, true},
    {"--compiler-options", "-Xcompiler", Role::host_compiler, true},
    {"--cudart", "-cudart", Role::ignored, true},
    {"--debug", "-g", Role::ignored},
    {"--expt-extended-lambda", "-expt-extended-lambda", Role::ignored},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", Role::ignored},
    {"--extended-lambda", "-extended-lambda", Role::ignored},
    {"--forward-unknown-to-host-compiler", "-forward-unknown-to-host-compiler", Role::ignored},
    {"--m64", "-m64", Role::ignored},
    {"--optimize", "-O", Role::ignored, true},
    {"--threads", "-threads", Role::ignored, true},
    {"--Wno-deprecated-gpu-targets", "-Wno-deprecated-gpu-targets", Role::ignored},
    {"--x", "-x", Role::ignored, true},
});

// NVRTC ignores the blanks around an option and around its value.
std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

struct Match {
  const Known* option = nullptr;
  std::optional<std::string_view> value;
};

Match match(std::string_view word) {
  const std::size_t end = word.find('=');
  const std::string_view name = word.substr(0, end);
  for (const Known& option : known_options) {
    if (name == option.name || name == option.short_name) {
      if (end == std::string_view::npos) return {&option, std::nullopt};
      return {&option, trimmed(word.substr(end + 1))};
    }
    if (option.takes_word && option.short_name.size() == 2 && word.starts_with(option.short_name)) {
      return {&option, trimmed(word.substr(2))};
    }
  }
  return {};
}

bool may_name_a_file(std::string_view assembler_options) {
  constexpr auto signs = std::to_array<std::string_view>(
      {"file", "optf", "controls", "-o ", "-o=", "-o,", "/", "\\", ".", "@"});
  return std::ranges::any_of(signs, [&](std::string_view sign) {
    return assembler_options.find(sign) != std::string_view::npos;
  });
}

// Under nvcc, the host's compiler preprocesses the device code too.
bool steers_preprocessor(std::string_view host_options) {
  std::string words = concat(" ", host_options);
  std::ranges::replace(words, ',', ' ');
  return std::ranges::any_of(std::array{" -D", " -U", " -I", " -include", " /D"},
                             [&](const char* sign) { return words.find(sign) != words.npos; });
}

// False if the option is NVRTC's business too.
bool take_over(Options& options, Role role, std::string_view value) {
  switch (role) {
    case Role::arch:
      options.arch = value;
      if (value == "native") options.arch.reset();
      return true;
    case Role::dialect:
      options.dialect = value;
      return true;
    case Role::include_dir:
      options.include_dirs.emplace_back(value);
      return true;
    case Role::pre_include:
      options.pre_includes.emplace_back(value);
      return true;
    default:
      return role == Role::host_compiler || role == Role::ignored;
  }
}

void note(Options& options, Role role, std::string_view value, std::string_view word) {
  if (role == Role::no_source_include) options.searches_beside = false;
  if (role == Role::line_information) options.records_folder = true;
  if (role == Role::stack_limit) options.sets_stack_limit = true;
  if (role == Role::assembler && may_name_a_file(value)) {
    options.doubt = concat("the option ", word, " may name a file");
  }
  if (role == Role::macro) {
    const std::size_t end = std::min(value.find('='), value.size());
    options.definitions += concat("#define ", value.substr(0, end), " ",
                                  end < value.size() ? value.substr(end + 1) : "1", "\n");
  }
}

// Fast math changes only these, so any other option wins over it, even an earlier one.
std::vector<std::string> linker_defaults(std::span<const std::string> words) {
  const bool is_fast = std::ranges::any_of(words, [](const std::string& word) {
    const Known* option = match(trimmed(word)).option;
    return option != nullptr && option->role == Role::fast_math;
  });
  if (is_fast) return {"-ftz=1", "-fma=1", "-prec-div=0", "-prec-sqrt=0"};
  return {"-ftz=0", "-fma=1", "-prec-div=1", "-prec-sqrt=1"};
}

// nvJitLink generates the code of a program with -dlto. Of two values, the later wins.
void note_for_linker(std::vector<std::string>& list, const Known& option, std::string_view value) {
  const auto set = [&](std::string_view name, std::string_view setting) {
    std::erase_if(list,
                  [&](const std::string& each) { return each.starts_with(concat(name, "=")); });
    list.push_back(concat(name, "=", setting));
  };
  if (option.role == Role::floating_point) {
    set(option.short_name == "-fmad" ? "-fma" : option.short_name,
        value == "true" || value == "1" ? "1" : "0");
  }
  if (option.role == Role::register_limit) set(option.short_name, value);
  if (option.role == Role::line_information) {
    list.emplace_back(option.short_name == "-G" ? "-g" : "-lineinfo");
  }
  while (option.role == Role::assembler && !value.empty()) {
    const std::string_view word = value.substr(0, value.find_first_of(", "));
    if (!word.empty()) list.push_back(concat("-Xptxas=", word));
    value.remove_prefix(std::min(word.size() + 1, value.size()));
  }
}

// The targets of "arch=compute_80,code=[sm_80,compute_80]". NVRTC compiles the source for each.
Result<std::string> generated_archs(std::string_view value) {
  constexpr std::string_view opening = "arch=compute";
  const std::size_t split = value.find(",code=");
  std::string archs(value.substr(split == value.npos ? value.size() : split + 6));
  std::erase_if(archs, [](char letter) {
    return std::string_view("[]\"\\").find(letter) != std::string_view::npos;
  });
  bool agrees = value.starts_with(opening) && !archs.empty();
  for (std::size_t at = 0; agrees && (at = archs.find('_', at + 1)) != archs.npos;) {
    agrees = archs.substr(at, archs.find(',', at) - at) ==
             value.substr(opening.size(), split - opening.size());
  }
  if (agrees) return archs;
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "-gencode ", value,
              " must name one architecture, as arch=compute_80,code=sm_80 does");
}

}  // namespace

Result<Options> parse_options(std::span<const std::string> words) {
  Options options;
  options.for_linker = linker_defaults(words);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t first = at;
    auto [option, value] = match(trimmed(words[at]));
    if (option == nullptr) {
      options.doubt = concat("the option ", words[at], " may read or write a file");
      options.others.push_back(words[at]);
      continue;
    }
    if (option->takes_word && !value && at + 1 < words.size()) value = trimmed(words[++at]);
    const std::string_view given = value.value_or("");
    if (option->takes_word && given.empty()) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the option ", words[first], " needs a value");
    }
    if (option->role == Role::host_compiler && steers_preprocessor(given)) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "NVRTC has no host compiler to take ", given,
                  "; give the preprocessor's options without -Xcompiler");
    }
    if (option->role == Role::generate_code) {
      HITCH_LET(archs, generated_archs(given));
      options.arch = options.arch ? concat(*options.arch, ",", archs) : archs;
      continue;
    }
    if (take_over(options, option->role, given)) continue;
    note(options, option->role, given, words[first]);
    note_for_linker(options.for_linker, *option, given);
    options.others.push_back(first == at ? words[at] : concat(option->name, "=", given));
  }
  return options;
}

std::vector<std::string> nvrtc_arguments(const Options& options, const std::string& arch,
                                         Version nvrtc,
                                         const std::vector<std::string>& toolkit_dirs) {
  std::vector<std::string> arguments{"--gpu-architecture=" + arch, "--std=" + options.dialect};
  // A constexpr function needs no annotation here.
  arguments.emplace_back("-D__CUDACC_RELAXED_CONSTEXPR__=1");
  // NVRTC's own cache initialises CUDA, after which a forked child cannot use the GPU.
  if (nvrtc >= Version{12, 9}) arguments.emplace_back("--no-cache");
  // It would change the limit of the whole process, and the compiling thread has no use for it.
  if (platform::this_system != platform::System::windows && !options.sets_stack_limit &&
      nvrtc >= Version{11, 8}) {
    arguments.emplace_back("--modify-stack-limit=false");
  }
  for (const auto* folders : {&options.include_dirs, &toolkit_dirs}) {
    for (const std::string& folder : *folders) arguments.push_back("--include-path=" + folder);
  }
  for (const std::string& name : options.pre_includes) arguments.push_back("--pre-include=" + name);
  arguments.insert(arguments.end(), options.others.begin(), options.others.end());
  return arguments;
}

}  // namespace hitch::compiler
