// The kernel cache's files. Any number of processes may use one folder at once, without locks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/device_code.hpp"
#include "platform/files.hpp"
#include "source/watched.hpp"
#include "status/result.hpp"

namespace hitch::cache {

struct CacheUsage {
  std::uint64_t entry_count = 0;
  std::uint64_t size = 0;
};

class CacheFolder {
 public:
  CacheFolder(std::string path, std::uint64_t max_size,
              platform::Readers readers = platform::Readers::owner)
      : path_(std::move(path)), max_size_(max_size), readers_(readers) {}

  // False if there is no place for it, or if another user could have put code into it.
  [[nodiscard]] bool is_trusted() const;

  // Any fault is a miss.
  [[nodiscard]] std::optional<DeviceCode> load(std::string_view key) const;
  // Evicts the entries that were used longest ago, if it must.
  Result<> store(std::string_view key, const DeviceCode& code,
                 const std::vector<source::Watched>& watched = {}) const;

  // A free name for a large file, which trimming removes if its writer dies. Empty if the folder
  // cannot hold one.
  [[nodiscard]] std::string scratch_path() const;

  [[nodiscard]] Result<CacheUsage> usage() const;
  Result<> clear() const;

 private:
  [[nodiscard]] std::string file(std::string_view name) const;
  Result<> publish(std::string_view name, std::string_view content) const;
  void trim() const;

  std::string path_;
  std::uint64_t max_size_;
  platform::Readers readers_;
};

}  // namespace hitch::cache
