#include "toolkit/root.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iterator>

#include "toolkit/contents.hpp"
#include "toolkit/jumps.hpp"
#include "toolkit/symbols.hpp"

namespace hitch::toolkit {
namespace {

namespace fs = std::filesystem;

constexpr int newest_release = (newest_described.major * 1000) + (newest_described.minor * 10);

std::string release_text(int release) {
  return std::to_string(release / 1000) + "." + std::to_string(release % 1000 / 10);
}

int release_named(const std::string& text) {
  for (int release = oldest_major * 1000; release <= newest_release; release += 10) {
    const bool is_whole_major = release % 1000 == 0 && text == std::to_string(release / 1000);
    if (release % 1000 < 100 && (text == release_text(release) || is_whole_major)) return release;
  }
  throw std::invalid_argument("--cuda is '" + text + "'; name a release from " +
                              std::to_string(oldest_major) + ".0 to " +
                              release_text(newest_release) + ", such as 12.4");
}

fs::path existing(const std::string& path) {
  std::error_code error;
  fs::path folder = fs::canonical(path, error);
  if (error) throw std::system_error(error, "cannot read '" + path + "'");
  // A root's nvcc leads to NVIDIA's, so the link's own folder tells.
  for (const fs::path& each : {folder, fs::absolute(path)}) {
    if (fs::exists(top_of(each) / manifest_name, error))
      throw std::runtime_error(path + " is cuhitch's own; name a toolkit of NVIDIA's");
  }
  return folder;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

fs::path checked_root(const std::string& text, const fs::path& toolkit,
                      std::span<const fs::path> added) {
  if (text.empty()) throw std::invalid_argument("DIR is empty");
  fs::path root = fs::weakly_canonical(fs::absolute(text));
  if (!root.has_filename()) root = root.parent_path();
  if (root.string().find_first_of("\"\n") != std::string::npos)
    throw std::invalid_argument("a linker cannot take a path with a double quote or a line break");
  const auto refuse = [&](const fs::path& other) {
    throw std::runtime_error(root.string() + " and " + other.string() + " must lie apart");
  };
  for (const fs::path& folder : added) {
    if (is_within(folder, root)) refuse(folder);
  }
  // What lies in /usr/local is no part of /usr.
  if (!toolkit.empty() && toolkit != "/usr" && is_within(root, toolkit)) refuse(toolkit);
  return root;
}

// Build systems look for these, each in its own way.
void write_frame(const Draft& draft, int release) {
  const std::string version = release_text(release) + ".0";
  draft.write("version.txt", "CUDA Version " + version + "\n");
  draft.write("version.json", R"({"cuda": {"name": "CUDA SDK", "version": ")" + version + "\"}}\n");
  draft.write("settings.cmake", file("program/settings.cmake"));
  draft.link("lib", "lib64");
  const std::string processor(this_processor);
  for (const fs::path folder : {"targets/" + processor + "-linux", std::string("extras/CUPTI")}) {
    draft.link(folder / "include", "../../include");
    for (const char* name : {"lib", "lib64"}) draft.link(folder / name, "../../lib64");
  }
  if (processor == "aarch64") draft.link("targets/sbsa-linux", "aarch64-linux");
  Dl_info own{};
  dladdr(dlsym(RTLD_DEFAULT, "cuhitch_version"), &own);
  fs::copy_file(own.dli_fname, draft.folder() / "lib64/libcuhitch.so.1");
}

void write_compiler(const Draft& draft, const Contents& contents) {
  for (const auto& [name, path] : contents.compiler) draft.link(name, path);
  if (contents.compiler.empty()) {
    std::string script(file("program/nvcc"));
    draft.write("bin/nvcc",
                script.insert(script.find('\n'), "\nrelease=" + release_text(contents.release)));
    const auto runs = fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;
    fs::permissions(draft.folder() / "bin/nvcc", runs, fs::perm_options::add);
    return;
  }
  std::string profile(file("program/nvcc.profile"));
  if (contents.headers.contains("cccl"))
    profile += "SYSTEM_INCLUDES += \"-isystem\" \"$(TOP)/include/cccl\" $(_SPACE_)\n";
  draft.write("bin/nvcc.profile", profile);
}

void write_headers(const Draft& draft, const Contents& contents, const Request& request) {
  for (const File& header : files()) {
    const auto [kind, name] = std::pair(header.path.substr(0, header.path.find('/')),
                                        header.path.substr(header.path.find('/') + 1));
    if (kind != "flat" && (kind != "mirror" || request.toolkit)) continue;
    std::string text(header.text);
    // Such a header of ours only leads on to NVIDIA's.
    if (contents.headers.contains(std::string(name)) &&
        text.find("include_next") != std::string::npos)
      continue;
    if (name == "cuhitch_mirror.h" && request.cuda) {
      text.insert(0, "#ifndef CUHITCH_SOURCE_VERSION\n#define CUHITCH_SOURCE_VERSION " +
                         std::to_string(contents.release) + "\n#endif\n");
    }
    draft.write(fs::path("include") / name, text);
  }
  if (!request.toolkit)
    draft.write("include/device_functions.h", "/* CMake's FindCUDA knows a toolkit by this. */\n");
  for (const auto& [name, path] : contents.headers) draft.link(fs::path("include") / name, path);
}

int major_in(const std::string& soname) {
  const std::size_t at = soname.find(".so.");
  std::uint16_t major = 0;
  if (at != std::string::npos) std::from_chars(&soname[at + 4], &soname[soname.size()], major);
  return major;
}

// The description's functions, or with a file exactly those that it has.
std::vector<Described> functions_of(const LibraryRow& row, const Symbols& symbols, int cuda) {
  const bool is_cudas = row.is_from_driver || row.component == Component::runtime;
  std::vector<Described> functions =
      described(row.component, is_cudas ? cuda : major_in(symbols.soname) * 1000);
  if (symbols.functions.empty()) return functions;
  std::map<std::string_view, Described> known;
  for (const Described& function : functions) known.emplace(function.symbol, function);
  functions.clear();
  for (const std::string& symbol : symbols.functions) {
    const Described other{
        row.component, 0, 0, symbol.c_str(), way_nothing, result_of(row.component, symbol), ""};
    functions.push_back(known.try_emplace(symbol, other).first->second);
  }
  return functions;
}

// Gives the soname, or nothing if the root does not bind that library.
std::string write_library(const Draft& draft, const JumpBuilder& builder, const LibraryRow& row,
                          const Contents& contents, bool is_mirror) {
  const std::string stem = row.linux_stem;
  fs::path path = shared_library(contents.libraries, stem);
  if (path.empty()) path = shared_library(contents.stubs, stem);
  const std::vector<Described> exports = exports_of(row.component);
  const bool is_described = !exports.empty() && (is_mirror || (row.is_from_driver && path.empty()));
  if ((path.empty() && !is_described) || codes_of(row.component, 0) == nullptr) return {};
  const Symbols symbols = is_described
                              ? Symbols{usual_soname(row.component, contents.release / 1000), {}}
                              : read_symbols(path);
  std::string advice = row.advice;
  if (const std::string package = package_of(row, contents.release / 1000); !package.empty())
    advice.insert(advice.size() - 1, ", or run \"pip install " + package + "\"");
  Jumps jumps{row.name, symbols.soname,
              symbols.soname + " cannot be used: \"cuhitch doctor\" says why. " + advice,
              *codes_of(row.component, major_in(symbols.soname)),
              functions_of(row, symbols, contents.release)};
  // The adapters call the runtime's exports.
  const bool is_runtime = row.component == Component::runtime;
  if (is_mirror || is_runtime) std::ranges::copy(exports, std::back_inserter(jumps.functions));
  jumps.refuses_nvcc = is_mirror && is_runtime;
  const std::string script = builder.build(jumps);
  draft.write("lib64/" + stem + ".so", script);
  draft.link("lib64/stubs/" + stem + ".so", "../" + stem + ".so");
  if (jumps.refuses_nvcc) draft.write("lib64/libcudart_static.a", script);
  for (const auto& [name, part] : contents.libraries) {
    if (*row.linux_parts != '\0' && name.starts_with(row.linux_parts) &&
        name.find(".so") != std::string::npos)
      draft.write("lib64/" + name.substr(0, name.find(".so")) + ".so", script);
  }
  return symbols.soname;
}

// Gives the sonames of those that are bound.
std::string write_libraries(const Draft& draft, const Contents& contents, bool is_mirror) {
  const JumpBuilder builder(draft, std::min(contents.release, newest_release));
  const Codes codes{{}, 0, CUHITCH_ERROR_LIBRARY_NOT_FOUND, CUHITCH_ERROR_FUNCTION_NOT_FOUND};
  const std::string too_old =
      "libcuhitch.so.1 is older than the one that the program was built with";
  draft.write("lib64/libcuhitch.so", builder.build({"flat", "", too_old, codes, exports_of({})}));
  std::string sonames;
  for (const LibraryRow& row : library_rows) {
    const std::string soname = write_library(draft, builder, row, contents, is_mirror);
    if (!soname.empty()) sonames += " " + soname;
  }
  // Beside libcuhitch, the search finds these for as long as the program uses the root's copy.
  for (const auto& [name, path] : contents.libraries) {
    if (!name.starts_with("libcuda.so") && !name.starts_with("libnvidia-"))
      draft.link("lib64/" + name, path);
  }
  return sonames;
}

}  // namespace

std::string make_root(const Request& request) {
  if (request.toolkit && request.cuda)
    throw std::invalid_argument("--cuda is for the mirror; with --from, the release is TOOLKIT's");
  std::vector<fs::path> added;
  std::ranges::transform(request.added, std::back_inserter(added), existing);
  const fs::path toolkit = request.toolkit ? top_of(existing(*request.toolkit)) : fs::path();
  Contents contents = read_contents(toolkit, added);
  if (!request.toolkit)
    contents.release = request.cuda ? release_named(*request.cuda) : newest_release;
  if (const int major = contents.release / 1000; major < oldest_major || major > newest_major) {
    throw std::runtime_error(toolkit.string() + " is CUDA " + release_text(contents.release) +
                             "; this cuhitch knows " + std::to_string(oldest_major) + " to " +
                             std::to_string(newest_major));
  }
  const Draft draft(checked_root(request.root, toolkit, added));
  const std::string sonames = write_libraries(draft, contents, !request.toolkit);
  write_frame(draft, contents.release);
  write_compiler(draft, contents);
  write_headers(draft, contents, request);
  draft.finish();
  return "root:    " + draft.root().string() + "\nheaders: CUDA " + release_text(contents.release) +
         (request.toolkit ? ", from " + toolkit.string() : ", from the mirror") + "\nnvcc:    " +
         (contents.compiler.empty() ? "none" : (draft.root() / "bin/nvcc").string()) +
         "\nbinds:  " + sonames +
         "\nship:    " + (draft.root() / "lib64/libcuhitch.so.1").string() + "\n";
}

}  // namespace hitch::toolkit
