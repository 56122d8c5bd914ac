// A program that compiles kernels gives NVRTC the include folder that it was built with. That is
// the mirror's, which has nothing for device code, or a folder that this machine lacks. In both
// cases the headers that belong to the loaded NVRTC serve in its place.
#include <nvrtc.h>

#include <new>
#include <span>

#include "discovery/scanning.hpp"
#include "loader/libraries.hpp"
#include "mirror/forward.hpp"
#include "platform/paths.hpp"

namespace hitch::mirror {
namespace {

bool exists(const std::string& path) {
  return platform::file_status(path).type != platform::FileType::missing;
}

// Empty if the options need no change. The mirror comes last, where its headers say what to
// install.
std::vector<std::string> with_cudas_headers(std::span<const char* const> options) {
  std::vector<std::string> kept;
  std::vector<std::string> last;
  bool lacks_folder = false;
  for (std::size_t index = 0; index < options.size(); ++index) {
    if (options[index] == nullptr) return {};
    std::string_view folder = kept.emplace_back(options[index]);
    if (!discovery::take(folder, "-I") && !discovery::take(folder, "--include-path")) continue;
    const bool is_apart = folder.empty() && index + 1 < options.size() && options[index + 1];
    if (is_apart) folder = options[index + 1];
    discovery::take(folder, "=");
    const std::string path(discovery::unwrapped(folder));
    lacks_folder = lacks_folder || !exists(path);
    if (!exists(platform::join_path(path, "cuhitch_mirror.h"))) continue;
    last.push_back(path);
    kept.pop_back();
    if (is_apart) ++index;
  }
  if (last.empty() && !lacks_folder) return {};
  const auto nvrtc = loader::load(Component::nvrtc);
  if (!nvrtc) return {};
  std::vector<std::string> folders = loader::headers_of((*nvrtc)->candidate).folders;
  folders.insert(folders.end(), last.begin(), last.end());
  for (const std::string& folder : folders) kept.push_back("--include-path=" + folder);
  return kept;
}

}  // namespace
}  // namespace hitch::mirror

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char* const* options) try {
  std::vector<std::string> changed;
  if (options != nullptr && numOptions > 0)
    changed = hitch::mirror::with_cudas_headers({options, static_cast<std::size_t>(numOptions)});
  if (changed.empty()) HITCH_FORWARD(nvrtcCompileProgram, prog, numOptions, options);
  std::vector<const char*> texts;
  texts.reserve(changed.size());
  for (const std::string& option : changed) texts.push_back(option.c_str());
  HITCH_FORWARD(nvrtcCompileProgram, prog, static_cast<int>(texts.size()), texts.data());
} catch (const std::bad_alloc&) {
  return NVRTC_ERROR_OUT_OF_MEMORY;
}
