#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "state.hpp"

using fake::Allocation;
using fake::current_context;
using fake::find_allocation;
using fake::state;
using Kind = Allocation::Kind;

namespace {

void* pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);
}

CUdeviceptr address_of(const void* host) {
  return reinterpret_cast<CUdeviceptr>(host);
}

bool is_on_device(Kind kind) {
  return kind == Kind::device || kind == Kind::pooled;
}

std::size_t free_memory(int device) {
  std::size_t left = fake::device_memory;
  for (const auto& [address, allocation] : state().allocations) {
    if (allocation.device == device && is_on_device(allocation.kind)) left -= allocation.size;
  }
  return left;
}

CUresult allocate_here(CUdeviceptr* address, Kind kind, std::size_t size) {
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  FAKE_TRY(fake::check_unsafe_call());
  *address = fake::allocate(kind, size, current_context()->device);
  return *address != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// Pool memory and registered memory are given up at once, under whatever work is running.
CUresult free_here(CUdeviceptr address, std::initializer_list<Kind> kinds) {
  FAKE_TRY(fake::check_unsafe_call());
  const auto found = state().allocations.find(address);
  for (const Kind kind : kinds) {
    if (found == state().allocations.end() || found->second.kind != kind) continue;
    if (kind != Kind::pooled && kind != Kind::registered) {
      fake::finish_context(found->second.context);
    }
    if (kind == Kind::pooled) state().still_counted[found->second.pool] += found->second.size;
    fake::deallocate(address);
    return CUDA_SUCCESS;
  }
  fake::crash("freeing memory that is not allocated, or not in this way");
}

// The allocation's number, or 0 for ordinary host memory.
unsigned long long identity(CUdeviceptr address) {
  const auto* found = find_allocation(address);
  return found != nullptr ? found->second.id : 0;
}

void* still_allocated(CUdeviceptr address, unsigned long long id) {
  if (identity(address) != id) fake::crash("memory was freed under work that uses it");
  return pointer(address);
}

bool overruns(CUdeviceptr address, std::size_t size) {
  const auto* found = find_allocation(address);
  return found != nullptr && size > found->first + found->second.size - address;
}

// As in the real driver, only a copy to or from ordinary host memory waits.
CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  if (to == 0 || from == 0 || overruns(to, size) || overruns(from, size)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  fake::enqueue(stream, [=, to_id = identity(to), from_id = identity(from)] {
    std::memcpy(still_allocated(to, to_id), still_allocated(from, from_id), size);
  });
  if (identity(to) == 0 || identity(from) == 0) fake::finish_stream(stream);
  return CUDA_SUCCESS;
}

CUresult fill(CUdeviceptr to, unsigned char value, std::size_t size, CUstream stream) {
  if (identity(to) == 0 || overruns(to, size)) return CUDA_ERROR_INVALID_VALUE;
  fake::enqueue(stream,
                [=, id = identity(to)] { std::memset(still_allocated(to, id), value, size); });
  return CUDA_SUCCESS;
}

template <class T>
void store(void* out, T value) {
  std::memcpy(out, static_cast<const void*>(&value), sizeof(T));
}

bool is_reachable(const Allocation& allocation) {
  const fake::Context* here = current_context();
  return allocation.kind != Kind::device || here == nullptr || here->device == allocation.device ||
         std::ranges::count(here->peers, allocation.context) != 0;
}

bool crosses_devices_from_a_pool(CUdeviceptr to, CUdeviceptr from) {
  const auto* first = find_allocation(to);
  const auto* second = find_allocation(from);
  if (first == nullptr || second == nullptr) return false;
  const Allocation& one = first->second;
  const Allocation& other = second->second;
  return is_on_device(one.kind) && is_on_device(other.kind) && one.device != other.device &&
         (one.kind == Kind::pooled || other.kind == Kind::pooled);
}

void describe(CUpointer_attribute attribute, void* out, CUdeviceptr address) {
  const auto* found = find_allocation(address);
  const Allocation allocation = found != nullptr ? found->second : Allocation{.device = -2};
  const bool on_host = allocation.kind == Kind::pinned || allocation.kind == Kind::registered;
  const unsigned type = on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store<void*>(out, allocation.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store(out, found != nullptr ? type : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store(out, found != nullptr && is_reachable(allocation) ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store(out, is_on_device(allocation.kind) ? 0 : address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return store(out, allocation.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store(out, allocation.kind == Kind::managed ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store(out, allocation.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store(out, found != nullptr ? found->first : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store(out, allocation.size);
    default:
      fake::crash("a pointer attribute that the fake does not have");
  }
}

}  // namespace

CUdeviceptr fake::allocate(Kind kind, std::size_t size, int device) {
  if (size > (is_on_device(kind) ? free_memory(device) : device_memory)) return 0;
  // Under a test runner malloc fills its memory, which takes seconds for gigabytes.
  constexpr std::size_t large = std::size_t{16} << 20U;
  const CUdeviceptr address = address_of(size < large ? std::malloc(size) : std::calloc(1, size));
  if (address == 0) return 0;
  state().allocations[address] = {kind, size, kind == Kind::pooled ? nullptr : current_context(),
                                  device, ++state().last_id};
  return address;
}

void fake::deallocate(CUdeviceptr address) {
  const auto found = state().allocations.find(address);
  if (found == state().allocations.end()) crash("freeing memory twice");
  if (found->second.kind != Kind::registered) std::free(pointer(address));
  state().allocations.erase(found);
}

const std::pair<const CUdeviceptr, Allocation>* fake::find_allocation(CUdeviceptr address) {
  auto found = state().allocations.upper_bound(address);
  if (found == state().allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.size ? &*found : nullptr;
}

CUresult cuMemGetInfo(size_t* free_size, size_t* total_size) {
  FAKE_CALL_IN_CONTEXT(cuMemGetInfo);
  *free_size = free_memory(current_context()->device);
  *total_size = fake::device_memory;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  FAKE_CALL_IN_CONTEXT(cuMemAlloc);
  return allocate_here(address, Kind::device, size);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned /*flags*/) {
  FAKE_CALL_IN_CONTEXT(cuMemAllocManaged);
  return allocate_here(address, Kind::managed, size);
}

CUresult cuMemFree(CUdeviceptr address) {
  FAKE_CALL_IN_CONTEXT(cuMemFree);
  if (address == 0) return CUDA_SUCCESS;
  return free_here(address, {Kind::device, Kind::managed, Kind::pooled});
}

CUresult cuMemHostAlloc(void** host, size_t size, unsigned /*flags*/) {
  FAKE_CALL_IN_CONTEXT(cuMemHostAlloc);
  CUdeviceptr address = 0;
  FAKE_TRY(allocate_here(&address, Kind::pinned, size));
  *host = pointer(address);
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* host) {
  FAKE_CALL_IN_CONTEXT(cuMemFreeHost);
  return free_here(address_of(host), {Kind::pinned});
}

CUresult cuMemHostRegister(void* host, size_t size, unsigned /*flags*/) {
  FAKE_CALL_IN_CONTEXT(cuMemHostRegister);
  if (host == nullptr || size == 0) return CUDA_ERROR_INVALID_VALUE;
  FAKE_TRY(fake::check_unsafe_call());
  if (identity(address_of(host)) != 0) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  state().allocations[address_of(host)] = {Kind::registered, size, current_context(),
                                           current_context()->device, ++state().last_id};
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void* host) {
  FAKE_CALL_IN_CONTEXT(cuMemHostUnregister);
  return free_here(address_of(host), {Kind::registered});
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned /*flags*/) {
  FAKE_CALL_IN_CONTEXT(cuMemHostGetDevicePointer);
  if (identity(address_of(host)) == 0) return CUDA_ERROR_INVALID_VALUE;
  *address = address_of(host);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  FAKE_CALL(cuPointerGetAttributes);
  for (unsigned index = 0; index < count; ++index) {
    describe(attributes[index], values[index], address);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  FAKE_CALL_IN_CONTEXT(cuMemcpy);
  return copy(to, from, size, nullptr);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuMemcpyAsync);
  if (crosses_devices_from_a_pool(to, from)) return CUDA_ERROR_INVALID_VALUE;
  return copy(to, from, size, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t size, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuMemcpyPeerAsync);
  if (find_allocation(to)->second.device != fake::find_context(to_context).device ||
      find_allocation(from)->second.device != fake::find_context(from_context).device) {
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  return copy(to, from, size, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return cuMemcpy(to, address_of(from), size);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return cuMemcpy(address_of(to), from, size);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size) {
  FAKE_CALL_IN_CONTEXT(cuMemsetD8);
  return fill(to, value, size, nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  FAKE_CALL_IN_CONTEXT(cuMemsetD8Async);
  return fill(to, value, size, stream);
}
