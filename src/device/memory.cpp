#include "device/memory.hpp"

#include <algorithm>
#include <array>

#include "device/driver.hpp"
#include "dispatch/calls.hpp"
#include "status/arguments.hpp"

namespace hitch::device {
namespace {

// The driver's own "synchronous" copies and fills may return before they are done.
Result<> finish(const StreamScope& stream, Order order) {
  return order.waits ? HITCH_DRIVER(cuStreamSynchronize, stream.native()) : Result<>();
}

std::int32_t kind_of(unsigned memory_type, bool is_managed) {
  if (is_managed) return CUHITCH_MEMORY_MANAGED;
  if (memory_type == CU_MEMORYTYPE_DEVICE) return CUHITCH_MEMORY_DEVICE;
  return memory_type == CU_MEMORYTYPE_HOST ? CUHITCH_MEMORY_PINNED : CUHITCH_MEMORY_HOST;
}

}  // namespace

Result<AddressFacts> describe_address(CUdeviceptr address) {
  HITCH_TRY(initialise());
  AddressFacts facts;
  cuhitch_memory_info& info = facts.info;
  unsigned memory_type = 0;
  unsigned is_managed = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                        CU_POINTER_ATTRIBUTE_HOST_POINTER,   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_CONTEXT,
                        CU_POINTER_ATTRIBUTE_BUFFER_ID};
  std::array<void*, attributes.size()> values{
      &memory_type,      &is_managed,      &info.device,   &info.device_address, &info.host_address,
      &info.range_start, &info.range_size, &facts.context, &facts.allocation_id};
  HITCH_TRY(HITCH_DRIVER(cuPointerGetAttributes, static_cast<unsigned>(attributes.size()),
                         attributes.data(), values.data(), address));
  info.kind = kind_of(memory_type, is_managed != 0);
  if (info.kind == CUHITCH_MEMORY_HOST) {
    facts = {};
    info.device = -1;
    info.host_address = pointer_to(address);
  }
  return facts;
}

Result<> require_range(const void* address, std::uint64_t size, const char* name) {
  if (size == 0) return {};
  HITCH_TRY(require(address, name));
  if (address_of(address) + size > address_of(address)) return {};
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, size, " bytes from ", name,
              " would pass the end of the address space; check the size");
}

Result<> copy_bytes(CUdeviceptr to, CUdeviceptr from, std::uint64_t size, const StreamScope& stream,
                    Order order) {
  if (size == 0) return {};
  if (std::max(to, from) - std::min(to, from) < size) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                "the source and the destination overlap, which a copy on a device does not allow; "
                "copy through another buffer");
  }
  HITCH_TRY(HITCH_DRIVER(cuMemcpyAsync, to, from, size, stream.native()));
  return finish(stream, order);
}

Result<> fill_bytes(CUdeviceptr to, std::uint8_t value, std::uint64_t size,
                    const StreamScope& stream, Order order) {
  if (size == 0) return {};
  HITCH_TRY(HITCH_DRIVER(cuMemsetD8Async, to, value, size, stream.native()));
  return finish(stream, order);
}

}  // namespace hitch::device
