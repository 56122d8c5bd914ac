#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "state.hpp"

using fake::state;

namespace {

struct Pool : fake::Resource {
  int device = 0;
  bool is_default = false;
  bool is_current = false;
  // By attribute.
  std::array<cuuint64_t, 9> settings{0, 1, 1, 1};
  std::map<int, CUmemAccess_flags> access_by_peer;
};

Pool& create_pool(int device) {
  auto& pool = fake::create<Pool>();
  pool.context = nullptr;
  pool.device = device;
  ++state().permanent_resources;
  return pool;
}

Pool* find_pool(int device, bool Pool::* mark) {
  for (const auto& [handle, resource] : state().resources) {
    auto* pool = dynamic_cast<Pool*>(resource.get());
    if (pool != nullptr && pool->device == device && pool->*mark) return pool;
  }
  return nullptr;
}

Pool& default_pool(int device) {
  if (Pool* known = find_pool(device, &Pool::is_default)) return *known;
  Pool& pool = create_pool(device);
  pool.is_default = true;
  return pool;
}

Pool& current_pool(int device) {
  Pool* chosen = find_pool(device, &Pool::is_current);
  return chosen != nullptr ? *chosen : default_pool(device);
}

cuuint64_t used_size(const Pool& pool) {
  cuuint64_t size = state().still_counted[pool.handle];
  for (const auto& [address, allocation] : state().allocations) {
    if (allocation.pool == pool.handle) size += allocation.size;
  }
  return size;
}

CUresult allocate_from(Pool& pool, CUdeviceptr* address, std::size_t size) {
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  *address = fake::allocate(fake::Allocation::Kind::pooled, size, pool.device);
  if (*address == 0) return CUDA_ERROR_OUT_OF_MEMORY;
  state().allocations[*address].pool = pool.handle;
  for (const auto mark : {CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, CU_MEMPOOL_ATTR_USED_MEM_HIGH}) {
    pool.settings.at(mark) = std::max(pool.settings.at(mark), used_size(pool));
  }
  return CUDA_SUCCESS;
}

std::size_t width_of(CUmemPool_attribute attribute) {
  return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(cuuint64_t);
}

}  // namespace

CUresult cuMemPoolCreate(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  FAKE_CALL(cuMemPoolCreate);
  if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
      !fake::is_device(properties->location.id)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  ++state().pools_made[properties->location.id];
  *handle = static_cast<CUmemoryPool>(create_pool(properties->location.id).handle);
  return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool /*handle*/) {
  fake::crash("destroying a pool, which can crash or hang the real driver");
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* handle, CUdevice device) {
  FAKE_CALL(cuDeviceGetDefaultMemPool);
  if (!fake::is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  *handle = static_cast<CUmemoryPool>(default_pool(device).handle);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool* handle, CUdevice device) {
  FAKE_CALL(cuDeviceGetMemPool);
  if (!fake::is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  *handle = static_cast<CUmemoryPool>(current_pool(device).handle);
  return CUDA_SUCCESS;
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle) {
  FAKE_CALL(cuDeviceSetMemPool);
  auto& pool = fake::find<Pool>(handle);
  if (pool.device != device) return CUDA_ERROR_INVALID_VALUE;
  if (Pool* before = find_pool(device, &Pool::is_current)) before->is_current = false;
  pool.is_current = true;
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  FAKE_CALL(cuMemPoolGetAttribute);
  const auto& pool = fake::find<Pool>(handle);
  const bool is_usage = attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ||
                        attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT;
  const cuuint64_t answer = is_usage ? used_size(pool) : pool.settings.at(attribute);
  std::memcpy(value, &answer, width_of(attribute));
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  FAKE_CALL(cuMemPoolSetAttribute);
  std::memcpy(&fake::find<Pool>(handle).settings.at(attribute), value, width_of(attribute));
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool handle, CUmemLocation* peer) {
  FAKE_CALL(cuMemPoolGetAccess);
  if (!fake::is_device(peer->id)) return CUDA_ERROR_INVALID_DEVICE;
  *flags = fake::find<Pool>(handle).access_by_peer[peer->id];
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc* map, size_t count) {
  FAKE_CALL(cuMemPoolSetAccess);
  auto& pool = fake::find<Pool>(handle);
  if (count != 1 || map->location.id == pool.device) return CUDA_ERROR_INVALID_VALUE;
  pool.access_by_peer[map->location.id] = map->flags;
  return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t /*keep_size*/) {
  FAKE_CALL(cuMemPoolTrimTo);
  fake::find<Pool>(handle);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuMemAllocAsync);
  return allocate_from(current_pool(fake::context_of(stream)->device), address, size);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuMemAllocFromPoolAsync);
  fake::find_stream(stream);
  return allocate_from(fake::find<Pool>(pool), address, size);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuMemFreeAsync);
  fake::enqueue(stream, [address] { fake::deallocate(address); });
  return CUDA_SUCCESS;
}
