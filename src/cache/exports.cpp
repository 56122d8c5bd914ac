#include <cuhitch/cache.h>

#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::guard;
using hitch::Result;
namespace cache = hitch::cache;

cuhitch_status cuhitch_cache_set_dir(const char* path) {
  return guard(__func__, [&] {
    return cache::set_cache_dir(path != nullptr ? std::optional<std::string>(path) : std::nullopt);
  });
}

cuhitch_status cuhitch_cache_get_dir(char* out, uint64_t capacity, uint64_t* size) {
  return guard(__func__,
               [&] { return hitch::write_text(cache::cache_dir(), out, capacity, size); });
}

cuhitch_status cuhitch_cache_set_max_mb(uint64_t max_mb) {
  return guard(__func__, [&] { return cache::set_cache_max_mb(max_mb); });
}

cuhitch_status cuhitch_cache_get_info(cuhitch_cache_info* info) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(max_mb, cache::cache_max_mb());
    const cache::CacheFolder folder(cache::cache_dir(), max_mb << 20);
    HITCH_LET(usage, folder.usage());
    cuhitch_cache_info value{};
    value.trusted = folder.is_trusted() ? 1 : 0;
    value.max_mb = max_mb;
    value.entry_count = usage.entry_count;
    value.size = usage.size;
    return hitch::write_struct(info, value, "info");
  });
}

cuhitch_status cuhitch_cache_clear() {
  return guard(__func__, [] { return cache::CacheFolder(cache::cache_dir(), 0).clear(); });
}
