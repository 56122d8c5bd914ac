// The paths that a compile looked at, with what was there. A cache entry lists them, and is a hit
// while each is as it was.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace hitch::source {

struct Watched {
  std::string path;
  // What was there. docs/formats.md gives the forms.
  std::string stamp;

  bool operator==(const Watched&) const = default;
};

bool are_unchanged(std::span<const Watched> paths);

// NVRTC is made to test for this file in every compile. A watch that did not hear of it is deaf.
inline constexpr const char* watch_probe = "cuhitch-watch-probe";

class Watch {
 public:
  // Call it before the path is read.
  void note(const std::string& path);
  // Takes over what another has noted.
  void add(const Watch& other);

  [[nodiscard]] std::vector<Watched> paths() const;
  [[nodiscard]] std::size_t file_count() const { return statuses_.size(); }
  // Why the paths do not decide the outcome, as when one has changed since; empty if they do.
  [[nodiscard]] std::string doubt() const;

 private:
  void note_missing(std::string path);

  std::map<std::string, std::string> stamps_;
  // Of the files. These tell of a change that was undone.
  std::map<std::string, std::string> statuses_;
  std::string doubt_;
  bool has_heard_probe_ = false;
};

}  // namespace hitch::source
