#include "toolkit/contents.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "api/libraries.hpp"

namespace hitch::toolkit {
namespace {

namespace fs = std::filesystem;

// These are patterns below a folder, with spaces between them. TARGET and TRIPLET are this
// processor's. Together they are the layouts of NVIDIA, conda, Debian and pip.
constexpr auto packages = ". nvidia lib/python3*/site-packages/nvidia";
constexpr auto include_folders =
    "targets/TARGET/include include include/TRIPLET extras/CUPTI/include nvvm/include";
constexpr auto library_folders =
    "targets/TARGET/lib lib64 lib/TRIPLET lib/TRIPLET/nvidia/current lib extras/CUPTI/lib64 "
    "nvvm/lib64 .";
constexpr auto compilers = "lib/nvidia-cuda-toolkit/bin/nvcc bin/nvcc";
constexpr auto tools =
    "nvcc crt ptxas fatbinary nvlink cudafe++ bin2c __nvcc_device_query tileiras cuobjdump "
    "nvdisasm nvprune cu++filt";

// In a prefix that holds other software too, such as /usr, only these names are NVIDIA's.
constexpr auto signs_of_a_prefix = "conda-meta include/stdio.h lib/nvidia-cuda-toolkit";
constexpr auto their_names =
    "cu* nv* Nv* npp* nccl* cccl crt thrust cooperative_groups* sm_[0-9]* device_* driver_* "
    "host_[cd]* vector_* surface_* texture_* fatbinary* generated_* builtin_types.h mma.h "
    "channel_descriptor.h common_functions.h library_types.h math_constants.h math_functions.h "
    "libcu* libnv* libnpp* libnccl* libmathdx* lib*_static.a";
constexpr auto look_alikes =
    "curl curses* cups cucumber* nvme libcurl* libcurses* libcups* libnvme*";

std::vector<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

bool matches(const std::string& name, const char* patterns) {
  return std::ranges::any_of(words(patterns), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

std::vector<fs::path> below(const fs::path& folder, const char* patterns) {
  const std::string processor(this_processor);
  const std::array<std::pair<std::string, std::string>, 2> names{
      {{"TARGET", "{" + processor + (processor == "aarch64" ? ",sbsa" : "") + "}-linux"},
       {"TRIPLET", processor + "-linux-gnu"}}};
  std::string literal;
  for (const char letter : folder.string())
    literal += letter == '/' ? "/" : std::string{'\\', letter};
  std::vector<fs::path> found;
  for (std::string pattern : words(patterns)) {
    for (const auto& [name, value] : names) {
      if (const auto at = pattern.find(name); at != std::string::npos)
        pattern.replace(at, name.size(), value);
    }
    glob_t paths{};
    glob((literal + "/").append(pattern).c_str(), GLOB_BRACE, nullptr, &paths);
    for (const fs::path path : std::span(paths.gl_pathv, paths.gl_pathc)) {
      if (fs::exists(path)) found.push_back(path.filename() == "." ? path.parent_path() : path);
    }
    globfree(&paths);
  }
  return found;
}

bool is_prefix(const fs::path& folder) {
  return !below(folder, signs_of_a_prefix).empty();
}

void take(Entries& entries, const fs::path& folder, const char* pattern, bool is_shared) {
  for (const fs::path& path : below(folder, pattern)) {
    const std::string name = path.filename();
    if (!is_shared || (matches(name, their_names) && !matches(name, look_alikes)))
      entries.emplace(name, path);
  }
}

void take_installation(Contents& contents, const fs::path& folder) {
  const bool is_shared = is_prefix(folder);
  for (const fs::path& each : below(folder, include_folders)) {
    take(contents.headers, each, "*",
         is_shared && each.parent_path().parent_path().filename() != "targets");
  }
  for (const fs::path& each : below(folder, library_folders)) {
    // Of one library, all files come from one place.
    Entries found;
    take(found, each, "lib*.so lib*.so.* lib*.a", is_shared);
    std::erase_if(found, [&](const auto& entry) {
      const std::size_t end = entry.first.find(".so");
      return end != std::string::npos &&
             !shared_library(contents.libraries, entry.first.substr(0, end)).empty();
    });
    contents.libraries.merge(found);
    if (!is_shared || each.parent_path().parent_path().filename() == "targets")
      take(contents.libraries, each, "cmake", false);
    take(contents.stubs, each, "stubs/lib*.so", is_shared);
  }
}

// The folder itself, or each wheel in it. CUDA 13's share one folder.
std::vector<fs::path> installations(const fs::path& folder) {
  std::vector<fs::path> found{folder};
  for (const fs::path& place : below(folder, packages)) {
    if (place.filename() != "nvidia") continue;
    for (const fs::path& wheel : below(place, "cu[1-9][0-9] *")) {
      if (fs::is_directory(wheel)) found.push_back(wheel);
    }
  }
  return found;
}

Entries compiler_of(const fs::path& folder) {
  const std::vector<fs::path> found = below(folder, compilers);
  if (found.empty()) return {};
  const fs::path own = fs::canonical(found.front()).parent_path();
  // Debian has scripts here that choose a host compiler that suits nvcc.
  Entries entries{{"libexec", own}};
  for (const fs::path& place : {own, folder / "bin"}) {
    for (const fs::path& tool : below(place, tools))
      entries.emplace("bin/" + tool.filename().string(), tool);
  }
  for (const fs::path& part : below(own.parent_path(), "nvvm/* bin libdevice"))
    entries.emplace("nvvm/" + part.filename().string(), part);
  return entries;
}

int release_in(const fs::path& header) {
  if (!fs::is_regular_file(header)) throw std::runtime_error(header.string() + " is not a file");
  std::ifstream file(header);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> parts = words(line);
    if (parts.size() < 3 || parts[0] != "#define" || parts[1] != "CUDART_VERSION") continue;
    if (int release = 0; std::istringstream(parts[2]) >> release) return release;
  }
  throw std::runtime_error(header.string() + " does not define CUDART_VERSION as a number");
}

// One that holds another CUDA, or other software, only fills the toolkit's gaps.
bool comes_first(const fs::path& folder) {
  Contents own;
  for (const fs::path& each : installations(folder)) take_installation(own, each);
  if (std::ranges::all_of(library_rows, [&](const LibraryRow& row) {
        return shared_library(own.libraries, row.linux_stem).empty();
      })) {
    throw std::runtime_error(folder.string() +
                             " has no shared library of NVIDIA's, in it or in lib/");
  }
  return !is_prefix(folder) && !own.headers.contains("cuda_runtime_api.h");
}

}  // namespace

fs::path top_of(fs::path path) {
  if (!fs::is_directory(path) && path.filename() == "nvcc") path = path.parent_path();
  if (path.filename() == "bin") path = path.parent_path();
  const fs::path above = path.parent_path().parent_path();
  const bool is_debians = path.parent_path().filename() == "lib" &&
                          fs::exists(above / "lib/nvidia-cuda-toolkit") &&
                          matches(path.filename(), "cuda nvidia-cuda-toolkit");
  return is_debians || path.parent_path().filename() == "targets" ? above : path;
}

fs::path shared_library(const Entries& entries, const std::string& stem) {
  const std::string name = stem + ".so";
  const auto first = entries.lower_bound(name);
  return first != entries.end() && first->first.starts_with(name) ? first->second : fs::path();
}

Contents read_contents(const fs::path& toolkit, std::span<const fs::path> added) {
  Contents contents;
  std::vector<fs::path> folders(added.begin(), added.end());
  const auto place = std::stable_partition(folders.begin(), folders.end(), comes_first);
  if (!toolkit.empty()) folders.insert(place, toolkit);
  for (const fs::path& folder : folders) {
    for (const fs::path& each : installations(folder)) take_installation(contents, each);
  }
  // NVIDIA's packages of cuDNN and NCCL lie here, where any link would find them unasked.
  for (const fs::path& each : below("/usr", "lib/TRIPLET lib64"))
    take(contents.stubs, each, "lib*.so", true);
  if (toolkit.empty()) return contents;
  for (const fs::path& each : installations(toolkit)) {
    if (contents.compiler.empty()) contents.compiler = compiler_of(each);
  }
  const auto header = contents.headers.find("cuda_runtime_api.h");
  if (header == contents.headers.end()) {
    throw std::runtime_error(toolkit.string() + " is not a CUDA toolkit for " +
                             std::string(this_processor) +
                             ": it has no include/cuda_runtime_api.h");
  }
  contents.release = release_in(header->second);
  return contents;
}

}  // namespace hitch::toolkit
