#include "toolkit/draft.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <string>

namespace hitch::toolkit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view draft_name = ".cuhitch-draft";

std::set<std::string> names_below(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder);
    if (name != manifest_name && !name.starts_with(draft_name)) names.insert(name);
  }
  return names;
}

void check_is_ours(const fs::path& root) {
  std::ifstream manifest;
  // To open a FIFO would block.
  if (fs::is_regular_file(root / manifest_name)) manifest.open(root / manifest_name);
  const auto is_no_draft = [](const fs::path& path) { return path.filename() != draft_name; };
  if (!manifest.is_open() && std::ranges::any_of(fs::directory_iterator(root), is_no_draft)) {
    throw std::runtime_error(root.string() +
                             " is not empty, and cuhitch did not make it; name a new folder");
  }
  std::set<std::string> strangers = names_below(root);
  for (std::string line; std::getline(manifest, line);) strangers.erase(line);
  if (!strangers.empty()) {
    throw std::runtime_error("cuhitch did not make " + (root / *strangers.begin()).string() +
                             "; move it away, or name a new folder");
  }
}

}  // namespace

Draft::Draft(fs::path root) : root_(std::move(root)), folder_(root_ / draft_name) {
  std::error_code error;
  made_root_ = fs::create_directories(root_, error);
  if (error) throw std::system_error(error, "cannot make the folder " + root_.string());
  // Two runs on one folder take turns. The lock ends with the process.
  lock_ = open(root_.c_str(), O_RDONLY | O_CLOEXEC);
  flock(lock_, LOCK_EX);
  check_is_ours(root_);
  fs::remove_all(folder_);
  fs::create_directory(folder_, error);
  if (error) throw std::system_error(error, "cannot write in " + root_.string());
}

Draft::~Draft() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  // This fails unless it is empty.
  if (made_root_) fs::remove(root_, ignored);
  close(lock_);
}

void Draft::write(const fs::path& name, std::string_view text) const {
  const fs::path path = folder_ / name;
  fs::create_directories(path.parent_path());
  // It may be a link into the toolkit.
  fs::remove(path);
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

void Draft::link(const fs::path& name, const fs::path& target) const {
  const fs::path path = folder_ / name;
  fs::create_directories(path.parent_path());
  if (!fs::exists(fs::symlink_status(path))) fs::create_symlink(target, path);
}

void Draft::finish() const {
  const auto list = [&](const std::set<std::string>& names) {
    std::string text = "# Made by \"cuhitch toolkit\", which replaces these files:\n";
    for (const std::string& name : names) text += name + "\n";
    write(manifest_name, text);
    fs::rename(folder_ / manifest_name, root_ / manifest_name);
  };
  // A run that is cut short leaves files of both, and the next must know them all.
  const std::set<std::string> new_names = names_below(folder_);
  std::set<std::string> both = names_below(root_);
  both.insert(new_names.begin(), new_names.end());
  list(both);
  for (const std::string& name : both) {
    if (name.find('/') != std::string::npos) continue;
    fs::remove_all(root_ / name);
    if (new_names.contains(name)) fs::rename(folder_ / name, root_ / name);
  }
  list(new_names);
}

}  // namespace hitch::toolkit
