#include <cuhitch/memory.h>

#include "memory/memory.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::guard;
using hitch::Result;
using hitch::write_struct;
using hitch::device::address_of;
using hitch::device::enter_stream;
using hitch::device::Order;
using hitch::device::require_range;
using hitch::device::Work;

namespace {

Result<> copy(void* destination, const void* source, std::uint64_t size, Order order) {
  HITCH_TRY(require_range(destination, size, "destination"));
  HITCH_TRY(require_range(source, size, "source"));
  HITCH_LET(stream, enter_stream(order.stream));
  HITCH_TRY(copy_bytes(address_of(destination), address_of(source), size, stream, order));
  if (!order.waits) use(queue_of(stream), Work::with_blocks);
  return {};
}

Result<> fill(void* destination, std::uint8_t value, std::uint64_t size, Order order) {
  HITCH_TRY(require_range(destination, size, "destination"));
  HITCH_LET(stream, enter_stream(order.stream));
  HITCH_TRY(fill_bytes(address_of(destination), value, size, stream, order));
  if (!order.waits) use(queue_of(stream), Work::with_blocks);
  return {};
}

}  // namespace

cuhitch_status cuhitch_memory_get_info(const void* address, cuhitch_memory_info* info) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(write_struct(info, {}, "info"));
    // The driver gives the address as kernels of the current context see it.
    const auto scope = hitch::device::ContextScope::enter_current();
    if (!scope) return scope.failure();
    HITCH_LET(facts, hitch::device::describe_address(address_of(address)));
    return write_struct(info, facts.info, "info");
  });
}

cuhitch_status cuhitch_memory_copy(void* destination, const void* source, uint64_t size) {
  return guard(__func__, [&] { return copy(destination, source, size, Order::blocking()); });
}

cuhitch_status cuhitch_memory_copy_async(void* destination, const void* source, uint64_t size,
                                         cuhitch_stream stream) {
  return guard(__func__, [&] { return copy(destination, source, size, Order::on(stream)); });
}

cuhitch_status cuhitch_memory_fill(void* destination, uint8_t value, uint64_t size) {
  return guard(__func__, [&] { return fill(destination, value, size, Order::blocking()); });
}

cuhitch_status cuhitch_memory_fill_async(void* destination, uint8_t value, uint64_t size,
                                         cuhitch_stream stream) {
  return guard(__func__, [&] { return fill(destination, value, size, Order::on(stream)); });
}
