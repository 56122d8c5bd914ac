#include "memory/native_pools.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "context/driver.hpp"
#include "context/lock_order.hpp"
#include "dispatch/calls.hpp"
#include "platform/immortal.hpp"

namespace hitch::device {
namespace {

constexpr std::int32_t first_version_with_usage = 11030;

struct RetiredPool {
  std::int32_t device;
  CUmemoryPool native;
};

struct RetiredPools {
  // Also keeps a retirement from undoing another thread's choice of the current pool.
  OrderedMutex mutex{LockRank::pools};
  std::vector<RetiredPool> all;
};

RetiredPools& retired_pools() {
  return platform::immortal<RetiredPools>();
}

CUmemLocation location_of(std::int32_t device) {
  CUmemLocation location{};
  location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = device;
  return location;
}

// A pool counts memory as reserved until the host has seen its free done. Such a pool can serve
// again, unless that would take a peer's access from under queued work.
Result<bool> is_empty(CUmemoryPool pool) {
  HITCH_TRY(HITCH_DRIVER(cuMemPoolTrimTo, pool, 0));
  HITCH_LET(count, device_count());
  cuuint64_t used = 0;
  cuuint64_t reserved = 0;
  HITCH_TRY(HITCH_DRIVER(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  HITCH_TRY(
      HITCH_DRIVER(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
  return used == 0 && (reserved == 0 || count == 1);
}

// The release threshold went back to 0 when the pool was retired.
Result<> restore_reuse(CUmemoryPool pool) {
  for (const auto reuse :
       {CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC,
        CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES}) {
    int on = 1;
    HITCH_TRY(HITCH_DRIVER(cuMemPoolSetAttribute, pool, reuse, &on));
  }
  return {};
}

Result<> clear_high_marks(CUmemoryPool pool) {
  for (const auto mark : {CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, CU_MEMPOOL_ATTR_USED_MEM_HIGH}) {
    cuuint64_t zero = 0;
    HITCH_TRY(HITCH_DRIVER(cuMemPoolSetAttribute, pool, mark, &zero));
  }
  return {};
}

// The last owner may have let other devices in, through the native pool.
Result<> revoke_peer_access(const RetiredPool& pool) {
  HITCH_LET(count, device_count());
  for (std::int32_t peer = 0; peer < count; ++peer) {
    if (peer == pool.device) continue;
    CUmemAccessDesc access{location_of(peer), CU_MEM_ACCESS_FLAGS_PROT_NONE};
    // The question may be refused for a device that could never have had access.
    const CUresult code =
        HITCH_RAW(cuMemPoolGetAccess, &access.flags, pool.native, &access.location);
    if (code != CUDA_SUCCESS || access.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE) continue;
    access.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    HITCH_TRY(HITCH_DRIVER(cuMemPoolSetAccess, pool.native, &access, 1));
  }
  return {};
}

// False if it is not empty, or the driver refuses a step. A new pool will do then.
bool make_as_new(const RetiredPool& pool) {
  // An older driver shows a pool's usage to nobody, so it may be shared with buffers that are left,
  // as long as they keep their access.
  if (driver_version() < first_version_with_usage)
    return static_cast<bool>(restore_reuse(pool.native));
  const Result<bool> empty = is_empty(pool.native);
  return empty && *empty && restore_reuse(pool.native) && clear_high_marks(pool.native) &&
         revoke_peer_access(pool);
}

Result<CUmemoryPool> create_pool(std::int32_t device) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = location_of(device);
  CUmemoryPool pool = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuMemPoolCreate, &pool, &properties));
  return pool;
}

}  // namespace

Result<CUmemoryPool> obtain_pool(std::int32_t device) {
  auto& [mutex, all] = retired_pools();
  const std::scoped_lock lock(mutex);
  for (RetiredPool& pool : all) {
    if (pool.device != device || !make_as_new(pool)) continue;
    CUmemoryPool native = std::exchange(pool, all.back()).native;
    all.pop_back();
    return native;
  }
  return create_pool(device);
}

Result<> make_pool_current(std::int32_t device, CUmemoryPool pool) {
  const std::scoped_lock lock(retired_pools().mutex);
  return HITCH_DRIVER(cuDeviceSetMemPool, device, pool);
}

Result<> retire_pool(std::int32_t device, CUmemoryPool pool) {
  auto& [mutex, all] = retired_pools();
  const std::scoped_lock lock(mutex);
  CUmemoryPool current = nullptr;
  HITCH_TRY(HITCH_DRIVER(cuDeviceGetMemPool, &current, device));
  if (current == pool) {
    HITCH_TRY(HITCH_DRIVER(cuDeviceGetDefaultMemPool, &current, device));
    HITCH_TRY(HITCH_DRIVER(cuDeviceSetMemPool, device, current));
  }
  cuuint64_t zero = 0;
  HITCH_TRY(HITCH_DRIVER(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &zero));
  HITCH_TRY(HITCH_DRIVER(cuMemPoolTrimTo, pool, 0));
  all.push_back({device, pool});
  return {};
}

}  // namespace hitch::device
