// Memory by address: what an address is, and copies and fills.
#pragma once

#include <cuhitch/memory.h>

#include <cstdint>

#include "stream/stream.hpp"

namespace hitch::device {

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline void* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);
}

struct AddressFacts {
  cuhitch_memory_info info{};
  // Null for pool memory, which has none.
  CUcontext context = nullptr;
  // Never the same for two allocations of one process.
  unsigned long long allocation_id = 0;
};

Result<AddressFacts> describe_address(CUdeviceptr address);

// Refuses a null address unless the range is empty, and a range that wraps around.
Result<> require_range(const void* address, std::uint64_t size, const char* name);

// Where a copy or fill runs, and whether the call waits for it.
struct Order {
  static constexpr Order blocking() { return {0, true}; }
  static constexpr Order on(cuhitch_stream stream) { return {stream, false}; }

  cuhitch_stream stream;
  bool waits;
};

Result<> copy_bytes(CUdeviceptr to, CUdeviceptr from, std::uint64_t size, const StreamScope& stream,
                    Order order);
Result<> fill_bytes(CUdeviceptr to, std::uint8_t value, std::uint64_t size,
                    const StreamScope& stream, Order order);

}  // namespace hitch::device
