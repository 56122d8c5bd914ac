#include "memory/memory.hpp"

#include <algorithm>
#include <array>

#include "context/context_registry.hpp"
#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "memory/staging.hpp"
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

bool holds(const AddressFacts& facts, CUdeviceptr address, std::uint64_t size) {
  const std::uint64_t offset = address - address_of(facts.info.range_start);
  return facts.info.kind == CUHITCH_MEMORY_DEVICE && offset < facts.info.range_size &&
         size <= facts.info.range_size - offset;
}

struct End {
  CUdeviceptr address;
  const AddressFacts& facts;
};

bool try_staged(const End& to, const End& from, std::uint64_t size, const Context& context) {
  const bool is_upload = from.facts.info.kind == CUHITCH_MEMORY_HOST;
  const End& device = is_upload ? to : from;
  const End& host = is_upload ? from : to;
  return host.facts.info.kind == CUHITCH_MEMORY_HOST && holds(device.facts, device.address, size) &&
         device.facts.info.device == context.device &&
         copy_staged(context, {device.address, static_cast<char*>(pointer_to(host.address)), size,
                               is_upload});
}

// A pool's memory has no context, so any on its device will do.
CUcontext context_for_peer(const AddressFacts& facts) {
  if (facts.info.kind != CUHITCH_MEMORY_DEVICE) return nullptr;
  if (facts.context != nullptr) return facts.context;
  const auto context = any_context_on(facts.info.device);
  return context ? context->native() : nullptr;
}

// The plain copy fails between devices if one side is a pool's. But a graph can record only that.
Result<> queue_copy(const End& to, const End& from, std::uint64_t size, CUstream stream) {
  CUcontext to_context = context_for_peer(to.facts);
  CUcontext from_context = context_for_peer(from.facts);
  if (to_context != nullptr && from_context != nullptr &&
      to.facts.info.device != from.facts.info.device) {
    HITCH_LET(capturing, is_capturing(stream));
    if (!capturing) {
      return HITCH_DRIVER(cuMemcpyPeerAsync, to.address, to_context, from.address, from_context,
                          size, stream);
    }
  }
  return HITCH_DRIVER(cuMemcpyAsync, to.address, from.address, size, stream);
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
  const bool may_stage = order.waits && size >= least_staged_size;
  HITCH_LET(count, device_count());
  if (!may_stage && count == 1) {
    HITCH_TRY(HITCH_DRIVER(cuMemcpyAsync, to, from, size, stream.native()));
    return finish(stream, order);
  }
  HITCH_LET(to_facts, describe_address(to));
  HITCH_LET(from_facts, describe_address(from));
  if (may_stage && try_staged({to, to_facts}, {from, from_facts}, size, stream.scope.context())) {
    return {};
  }
  HITCH_TRY(queue_copy({to, to_facts}, {from, from_facts}, size, stream.native()));
  return finish(stream, order);
}

Result<> fill_bytes(CUdeviceptr to, std::uint8_t value, std::uint64_t size,
                    const StreamScope& stream, Order order) {
  if (size == 0) return {};
  HITCH_TRY(HITCH_DRIVER(cuMemsetD8Async, to, value, size, stream.native()));
  return finish(stream, order);
}

}  // namespace hitch::device
