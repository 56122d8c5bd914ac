#include <array>

#include "files.hpp"
#include "output.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

// The library's own limit. Stopping there keeps an endless input from using up the memory.
constexpr std::size_t max_source_size = std::size_t{256} << 20;

constexpr auto compile_options = std::to_array<Option>({
    {"--arch", "ARCH", "Compile for sm_80, compute_80, all, ...; by default for the GPU."},
    {"-I", "DIR", "Look for headers there too."},
    {"-D", "NAME[=VALUE]", "Define a macro."},
    {"--option", "OPTION", "Pass an option to NVRTC, such as --use_fast_math."},
    {"--instantiate", "EXPRESSION",
     "Instantiate a kernel such as 'scale<float>', and print its symbol."},
    {"--ptx", "", "Write PTX in place of a cubin."},
    {"--no-cache", "", "Neither read nor write the kernel cache."},
    {"-o", "FILE",
     "Write there, or with '-' to standard output; by default NAME.cubin or .fatbin."},
});

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

std::vector<std::string> nvrtc_options(const Arguments& arguments) {
  std::vector<std::string> words;
  for (const auto& [name, value] : arguments.options) {
    if (value.empty() && name != "--ptx" && name != "--no-cache") {
      throw UsageError("the value of '" + std::string(name) + "' is empty");
    }
    if (name == "-D") words.push_back("--define-macro=" + value);
    if (name == "--option") words.push_back(value);
  }
  return words;
}

std::string joined_archs(const Arguments& arguments) {
  std::string archs;
  for (const std::string& arch : arguments.values("--arch"))
    archs += (archs.empty() ? "" : ",") + arch;
  return archs;
}

// The process ends soon after, so the program is never destroyed.
cuhitch_program compile_file(const std::string& path, const Arguments& arguments) {
  const std::vector<std::string> words = nvrtc_options(arguments);
  const std::vector<std::string> folders = arguments.values("-I");
  const std::vector<std::string> names = arguments.values("--instantiate");
  const auto word_pointers = pointers_to(words);
  const auto folder_pointers = pointers_to(folders);
  const auto name_pointers = pointers_to(names);
  const std::string arch = joined_archs(arguments);

  cuhitch_compile_settings settings{};
  settings.struct_size = sizeof settings;
  settings.flags = arguments.has("--no-cache") ? CUHITCH_COMPILE_NO_CACHE : 0;
  // With its folder, since that is where NVRTC looks first for a quoted header.
  settings.name = path == "-" ? "stdin" : path.c_str();
  settings.arch = arch.c_str();
  settings.options = word_pointers.data();
  settings.option_count = word_pointers.size();
  settings.include_dirs = folder_pointers.data();
  settings.include_dir_count = folder_pointers.size();
  settings.names = name_pointers.data();
  settings.name_count = name_pointers.size();

  const std::string source = read_input(path, max_source_size);
  if (source.empty())
    print_error(std::string("cuhitch: warning: ") + settings.name + " is empty\n");
  cuhitch_program program = 0;
  const auto status = cuhitch_program_compile(source.data(), source.size(), &settings, &program);
  if (status == CUHITCH_ERROR_INVALID_ARGUMENT) throw UsageError(cuhitch_last_error());
  check(status);
  return program;
}

// As the extension of its file.
std::string_view output_form(cuhitch_program program, const Arguments& arguments,
                             std::string_view output) {
  if (arguments.has("--ptx") && output.ends_with(".fatbin")) {
    throw UsageError("--ptx does not write a fatbinary; for one with PTX alone, name compute_80");
  }
  if (arguments.has("--ptx")) return ".ptx";
  for (const std::string_view form : {".ptx", ".cubin", ".fatbin"}) {
    if (output.ends_with(form)) return form;
  }
  const std::string archs =
      fetch_text([&](auto... rest) { return cuhitch_program_get_archs(program, rest...); });
  if (archs.find(',') != std::string::npos) return ".fatbin";
  if (!archs.starts_with("compute_")) return ".cubin";
  if (joined_archs(arguments) != archs) {
    print_error("cuhitch: warning: writing PTX for " + archs + ", not a cubin\n");
  }
  return ".ptx";
}

// Without its symbol, nobody could find an instantiated kernel in the output.
std::string lowered_names(cuhitch_program program, const Arguments& arguments) {
  std::string lines;
  for (const std::string& name : arguments.values("--instantiate")) {
    lines += fetch_text([&](auto... rest) {
      return cuhitch_program_get_lowered_name(program, name.c_str(), rest...);
    });
    lines += " " + name + "\n";
  }
  return lines;
}

int run_compile(const Arguments& arguments) {
  const std::string& input = arguments.operands.front();
  std::string output = arguments.value("-o").value_or(input == "-" ? "-" : "");
  const cuhitch_program program = compile_file(input, arguments);
  print_error(fetch_text([&](auto... rest) { return cuhitch_program_get_log(program, rest...); }));

  const std::string_view form = output_form(program, arguments, output);
  if (output.empty()) output = stem(input).append(form);
  if (is_same_file(input, output)) {
    throw UsageError("the output " + output + " is the source itself; name another with -o");
  }
  write_output(output, fetch_text([&](auto... rest) {
                 if (form == ".fatbin") return cuhitch_program_get_fatbinary(program, rest...);
                 return form == ".ptx" ? cuhitch_program_get_ptx(program, rest...)
                                       : cuhitch_program_get_cubin(program, rest...);
               }));
  (output == "-" ? print_error : print)(lowered_names(program, arguments));
  return 0;
}

}  // namespace

const Subcommand compile{"compile", "FILE", "Compile CUDA C++ to a cubin, PTX or a fatbinary.",
                         compile_options, run_compile};

}  // namespace command
