#include "output.hpp"
#include "subcommands.hpp"

namespace command {
namespace {

std::string state_of(const cuhitch_cache_info& info, const std::string& folder) {
  if (info.max_mb == 0) return "off, since CUHITCH_CACHE_MAX_MB is 0";
  if (folder.empty()) return "off, since it has no folder; set CUHITCH_CACHE_DIR";
  if (info.trusted != 0) return "on";
  return "off, since the folder is another user's or others can write to it; use chmod go-w, or "
         "set CUHITCH_CACHE_DIR";
}

void print_info() {
  const std::string folder = fetch_text(cuhitch_cache_get_dir);
  cuhitch_cache_info info{};
  info.struct_size = sizeof info;
  check(cuhitch_cache_get_info(&info));
  print("folder:  " + (folder.empty() ? "none" : folder) + "\nentries: " +
        std::to_string(info.entry_count) + "\nsize:    " + std::to_string(info.size) +
        " bytes\nlimit:   " + std::to_string(info.max_mb) +
        " MiB\nstate:   " + state_of(info, folder) + "\n");
}

int run_cache(const Arguments& arguments) {
  const std::string& action = arguments.operands.front();
  if (action == "info") {
    print_info();
  } else if (action == "clear") {
    check(cuhitch_cache_clear());
  } else {
    throw UsageError("unknown action '" + action + "'");
  }
  return 0;
}

}  // namespace

const Subcommand cache{"cache", "info|clear", "Describe or empty the kernel cache.", {}, run_cache};

}  // namespace command
