#include <cuhitch/buffer.h>

#include "dispatch/calls.hpp"
#include "memory/buffer.hpp"
#include "memory/memory.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::clear_output;
using hitch::destroy;
using hitch::guard;
using hitch::guard_release;
using hitch::Result;
using hitch::write_struct;
using hitch::device::address_of;
using hitch::device::Buffer;
using hitch::device::copy_bytes;
using hitch::device::Extent;
using hitch::device::lease_buffer;
using hitch::device::Order;
using hitch::device::part_of;
using hitch::device::require_range;
using hitch::device::StreamScope;

namespace {

// By the host's address where there is one, so that an overlap with a host range shows.
CUdeviceptr copy_address(const Extent& extent) {
  return extent.host_address != nullptr ? address_of(extent.host_address) : extent.device_address;
}

void note_use(const hitch::device::BufferUse& use, const StreamScope& stream) {
  use.note_queued(stream.scope.context());
  hitch::device::use(queue_of(stream), hitch::device::Work::with_blocks,
                     [&](auto& kept, auto span) { use.gather(kept, span); });
}

// Runs `work` on a part of a buffer, with the stream's context current.
template <class Work>
Result<> with_part(cuhitch_buffer buffer, std::uint64_t offset, std::uint64_t size, Order order,
                   const Work& work) {
  HITCH_LET(use, lease_buffer(buffer));
  HITCH_LET(stream, hitch::device::enter_stream(order.stream, &use.buffer->context()));
  const auto hold = stream.scope.also_hold(use.buffer->context());
  if (!hold) return hold.failure();
  HITCH_LET(part, part_of(use.extent(), offset, size));
  HITCH_TRY(work(part, stream));
  if (!order.waits) note_use(use, stream);
  return {};
}

Result<> write_part(cuhitch_buffer buffer, std::uint64_t offset, const void* host,
                    std::uint64_t size, Order order) {
  return with_part(buffer, offset, size, order,
                   [&](const Extent& part, const StreamScope& stream) -> Result<> {
                     HITCH_TRY(require_range(host, size, "host"));
                     return copy_bytes(copy_address(part), address_of(host), size, stream, order);
                   });
}

Result<> read_part(cuhitch_buffer buffer, std::uint64_t offset, void* host, std::uint64_t size,
                   Order order) {
  return with_part(buffer, offset, size, order,
                   [&](const Extent& part, const StreamScope& stream) -> Result<> {
                     HITCH_TRY(require_range(host, size, "host"));
                     return copy_bytes(address_of(host), copy_address(part), size, stream, order);
                   });
}

Result<> finish_default_stream(const hitch::device::Context& context) {
  HITCH_LET(stream, hitch::device::enter_stream(0, &context));
  return HITCH_DRIVER(cuStreamSynchronize, stream.native());
}

Result<> copy_part(cuhitch_buffer buffer, std::uint64_t offset, cuhitch_buffer source,
                   std::uint64_t source_offset, std::uint64_t size, Order order) {
  return with_part(
      buffer, offset, size, order, [&](const Extent& part, const StreamScope& stream) -> Result<> {
        HITCH_LET(use, hitch::device::use_buffer(stream.scope.context(), source));
        HITCH_LET(from, part_of(use.extent(), source_offset, size));
        if (order.waits && use.buffer->context() != stream.scope.context()) {
          HITCH_TRY(finish_default_stream(use.buffer->context()));
        }
        HITCH_TRY(copy_bytes(copy_address(part), copy_address(from), size, stream, order));
        if (!order.waits) note_use(use, stream);
        return {};
      });
}

Result<> fill_part(cuhitch_buffer buffer, std::uint64_t offset, std::uint8_t value,
                   std::uint64_t size, Order order) {
  return with_part(buffer, offset, size, order, [&](const Extent& part, const StreamScope& stream) {
    return hitch::device::fill_bytes(part.device_address, value, size, stream, order);
  });
}

Result<> describe_buffer(cuhitch_buffer buffer, cuhitch_buffer_info* info, bool with_addresses) {
  HITCH_TRY(write_struct(info, {}, "info"));
  HITCH_LET(use, lease_buffer(buffer));
  HITCH_TRY(hitch::device::ContextHold::take(use.buffer->context()));
  const Extent& extent = use.extent();
  cuhitch_buffer_info found{0,       extent.kind, use.buffer->context().device,
                            nullptr, nullptr,     extent.size};
  if (with_addresses) {
    use.owner()->is_exposed = true;
    found.device_address = hitch::device::pointer_to(extent.device_address);
    found.host_address = extent.host_address;
  }
  return write_struct(info, found, "info");
}

Result<> choose_stream_for_free(cuhitch_buffer buffer, cuhitch_stream stream) {
  HITCH_LET(held, hitch::lease<Buffer>(buffer));
  return held->free_on_stream(stream);
}

}  // namespace

cuhitch_status cuhitch_buffer_create(int32_t kind, uint64_t size, uint32_t flags,
                                     cuhitch_buffer* buffer) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(buffer, "buffer"));
    return hitch::device::create_buffer(kind, size, flags, buffer);
  });
}

cuhitch_status cuhitch_buffer_register(void* host, uint64_t size, uint32_t flags,
                                       cuhitch_buffer* buffer) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(buffer, "buffer"));
    return hitch::device::register_buffer(host, size, flags, buffer);
  });
}

cuhitch_status cuhitch_buffer_wrap(void* address, uint64_t size, cuhitch_buffer* buffer) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(buffer, "buffer"));
    return hitch::device::wrap_buffer(address, size, buffer);
  });
}

cuhitch_status cuhitch_buffer_view(cuhitch_buffer buffer, uint64_t offset, uint64_t size,
                                   cuhitch_buffer* view) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(view, "view"));
    return hitch::device::view_buffer(buffer, offset, size, view);
  });
}

cuhitch_status cuhitch_buffer_lend(cuhitch_buffer buffer, cuhitch_buffer* loan) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(clear_output(loan, "loan"));
    return hitch::device::lend_buffer(buffer, loan);
  });
}

cuhitch_status cuhitch_buffer_destroy(cuhitch_buffer buffer) {
  return guard_release([&] { return hitch::device::destroy_buffer(buffer); });
}

cuhitch_status cuhitch_buffer_destroy_async(cuhitch_buffer buffer, cuhitch_stream stream) {
  return guard_release([&]() -> Result<> {
    if (buffer != 0) HITCH_TRY(choose_stream_for_free(buffer, stream));
    return destroy<Buffer>(buffer);
  });
}

cuhitch_status cuhitch_buffer_get_info(cuhitch_buffer buffer, cuhitch_buffer_info* info) {
  return guard(__func__, [&] { return describe_buffer(buffer, info, true); });
}

cuhitch_status cuhitch_buffer_describe(cuhitch_buffer buffer, cuhitch_buffer_info* info) {
  return guard(__func__, [&] { return describe_buffer(buffer, info, false); });
}

cuhitch_status cuhitch_buffer_synchronize(cuhitch_buffer buffer) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(use, lease_buffer(buffer));
    return collect(use.buffer->context(), hitch::device::Effort::quiet_wait);
  });
}

cuhitch_status cuhitch_buffer_write(cuhitch_buffer buffer, uint64_t offset, const void* host,
                                    uint64_t size) {
  return guard(__func__, [&] { return write_part(buffer, offset, host, size, Order::blocking()); });
}

cuhitch_status cuhitch_buffer_read(cuhitch_buffer buffer, uint64_t offset, void* host,
                                   uint64_t size) {
  return guard(__func__, [&] { return read_part(buffer, offset, host, size, Order::blocking()); });
}

cuhitch_status cuhitch_buffer_copy(cuhitch_buffer buffer, uint64_t offset, cuhitch_buffer source,
                                   uint64_t source_offset, uint64_t size) {
  return guard(__func__, [&] {
    return copy_part(buffer, offset, source, source_offset, size, Order::blocking());
  });
}

cuhitch_status cuhitch_buffer_fill(cuhitch_buffer buffer, uint64_t offset, uint8_t value,
                                   uint64_t size) {
  return guard(__func__, [&] { return fill_part(buffer, offset, value, size, Order::blocking()); });
}

cuhitch_status cuhitch_buffer_write_async(cuhitch_buffer buffer, uint64_t offset, const void* host,
                                          uint64_t size, cuhitch_stream stream) {
  return guard(__func__, [&] { return write_part(buffer, offset, host, size, Order::on(stream)); });
}

cuhitch_status cuhitch_buffer_read_async(cuhitch_buffer buffer, uint64_t offset, void* host,
                                         uint64_t size, cuhitch_stream stream) {
  return guard(__func__, [&] { return read_part(buffer, offset, host, size, Order::on(stream)); });
}

cuhitch_status cuhitch_buffer_copy_async(cuhitch_buffer buffer, uint64_t offset,
                                         cuhitch_buffer source, uint64_t source_offset,
                                         uint64_t size, cuhitch_stream stream) {
  return guard(__func__, [&] {
    return copy_part(buffer, offset, source, source_offset, size, Order::on(stream));
  });
}

cuhitch_status cuhitch_buffer_fill_async(cuhitch_buffer buffer, uint64_t offset, uint8_t value,
                                         uint64_t size, cuhitch_stream stream) {
  return guard(__func__, [&] { return fill_part(buffer, offset, value, size, Order::on(stream)); });
}
