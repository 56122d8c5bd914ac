// A root while it is made. It takes the place of the earlier one only when it is whole, and nothing
// is ever deleted that cuhitch did not write.
#pragma once

#include <filesystem>
#include <string_view>

namespace hitch::toolkit {

// Lists what cuhitch wrote.
inline constexpr std::string_view manifest_name = "cuhitch-toolkit.txt";

class Draft {
 public:
  // Throws unless the folder is absent, empty, or a root with nothing added.
  explicit Draft(std::filesystem::path root);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // Where the files will be, and where they are until then.
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  void write(const std::filesystem::path& name, std::string_view text) const;
  // Leaves alone a file that has this name already.
  void link(const std::filesystem::path& name, const std::filesystem::path& target) const;

  void finish() const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
  bool made_root_;
  int lock_;
};

}  // namespace hitch::toolkit
