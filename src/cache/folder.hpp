// The kernel cache's files. Any number of processes may use one folder at once, without locks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "image/device_code.hpp"
#include "status/result.hpp"

namespace hitch::cache {

struct CacheUsage {
  std::uint64_t entry_count = 0;
  std::uint64_t size = 0;
};

class CacheFolder {
 public:
  CacheFolder(std::string path, std::uint64_t max_size)
      : path_(std::move(path)), max_size_(max_size) {}

  // False if there is no place for it, or if another user could have put code into it.
  [[nodiscard]] bool is_trusted() const;

  // Any fault is a miss.
  [[nodiscard]] std::optional<DeviceCode> load(std::string_view key) const;
  // Evicts the entries that were used longest ago, if it must.
  Result<> store(std::string_view key, const DeviceCode& code) const;

  [[nodiscard]] Result<CacheUsage> usage() const;
  Result<> clear() const;

 private:
  [[nodiscard]] std::string file(std::string_view name) const;
  Result<> publish(std::string_view name, std::string_view content) const;
  void trim() const;

  std::string path_;
  std::uint64_t max_size_;
};

}  // namespace hitch::cache
