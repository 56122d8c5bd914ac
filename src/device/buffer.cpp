#include "device/buffer.hpp"

#include <optional>

#include "device/context_registry.hpp"
#include "device/driver.hpp"
#include "device/memory.hpp"
#include "device/orphans.hpp"
#include "dispatch/calls.hpp"
#include "status/arguments.hpp"

namespace hitch::device {
namespace {

constexpr std::uint32_t register_flags = CUHITCH_PINNED_PORTABLE | CUHITCH_PINNED_MAPPED;
constexpr std::uint32_t pinned_flags = register_flags | CUHITCH_PINNED_WRITE_COMBINED;

// The driver's frees wait for queued work by themselves. NVIDIA says only that they may, so the
// test WaitForQueuedWorkWhenDestroyed checks it on a GPU.
class AllocatedBuffer final : public Buffer {
 public:
  using Buffer::Buffer;

 private:
  Result<> release_native() override {
    if (extent.size == 0) return {};
    if (extent.kind == CUHITCH_MEMORY_PINNED) {
      return HITCH_DRIVER(cuMemFreeHost, extent.host_address);
    }
    return HITCH_DRIVER(cuMemFree, extent.device_address);
  }
};

class RegisteredBuffer final : public Buffer {
 public:
  using Buffer::Buffer;
  [[nodiscard]] bool is_borrowed() const override { return true; }

 private:
  Result<> release_native() override {
    if (extent.size == 0) return {};
    HITCH_TRY(wait_for_queued_work());
    return HITCH_DRIVER(cuMemHostUnregister, extent.host_address);
  }
};

class WrappedBuffer final : public Buffer {
 public:
  using Buffer::Buffer;
  [[nodiscard]] bool is_borrowed() const override { return true; }

 private:
  Result<> release_native() override { return wait_for_queued_work(); }
};

Result<> allocate(Extent& extent, std::uint32_t flags) {
  if (extent.size == 0) return {};
  if (extent.kind == CUHITCH_MEMORY_DEVICE) {
    return HITCH_DRIVER(cuMemAlloc, &extent.device_address, extent.size);
  }
  if (extent.kind == CUHITCH_MEMORY_PINNED) {
    return HITCH_DRIVER(cuMemHostAlloc, &extent.host_address, extent.size, flags);
  }
  HITCH_TRY(
      HITCH_DRIVER(cuMemAllocManaged, &extent.device_address, extent.size, CU_MEM_ATTACH_GLOBAL));
  extent.host_address = pointer_to(extent.device_address);
  return {};
}

// Kernels may know pinned memory by another address than the host does.
Result<> publish_owner(std::unique_ptr<Buffer> buffer, cuhitch_buffer* output) {
  if (Extent& extent = buffer->extent; extent.kind == CUHITCH_MEMORY_PINNED && extent.size != 0) {
    auto facts = describe_address(address_of(extent.host_address));
    if (!facts) {
      static_cast<void>(buffer->release());
      return std::move(facts).failure();
    }
    extent.device_address = address_of(facts->info.device_address);
  }
  return publish(std::move(buffer), output);
}

Result<ContextScope> enter_owner(const AddressFacts& facts) {
  if (facts.context != nullptr) return ContextScope::enter_native(facts.context);
  return facts.info.device < 0 ? ContextScope::enter_current()
                               : ContextScope::enter_on(facts.info.device);
}

Result<> require_wrappable(const cuhitch_memory_info& info, CUdeviceptr address,
                           std::uint64_t size) {
  if (size == 0) return {};
  if (info.kind == CUHITCH_MEMORY_HOST) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the address ", TextPart::hex(address),
                " is not device, managed or pinned memory; for host memory use "
                "cuhitch_buffer_register");
  }
  const std::uint64_t offset = address - address_of(info.range_start);
  if (offset >= info.range_size || size <= info.range_size - offset) return {};
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the size is ", size, ", but the allocation ends ",
              info.range_size - offset, " bytes after the address");
}

}  // namespace

Result<> Buffer::free_on_stream(cuhitch_stream /*stream*/) {
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
              "the buffer is not from cuhitch_buffer_create_async; use cuhitch_buffer_destroy");
}

Result<> destroy_buffer(cuhitch_buffer handle) {
  std::optional<Context> lender;
  if (const Lease<Buffer> buffer(handle); buffer && buffer->is_borrowed()) {
    lender = buffer->context();
  }
  if (!lender) return destroy<Buffer>(handle);
  // In a forked child, the thread that has a lease or resets is gone.
  const auto may_wait = [] { return driver_state == DriverState::ready; };
  Result<> erased = handles::erase_and_wait(handle, Buffer::kind, may_wait);
  if (may_wait()) wait_for_teardown_of(*lender);
  return erased;
}

Result<BufferUse> lease_buffer(cuhitch_buffer handle) {
  BufferUse use{Lease<Buffer>(handle), {}, {}};
  if (!use.buffer) return handles::explain_invalid(handle, Buffer::kind);
  if (use.buffer->whole == 0) return use;
  use.whole = Lease<Buffer>(use.buffer->whole);
  if (use.whole) return use;
  return fail(CUHITCH_ERROR_INVALID_HANDLE,
              "the buffer of which this view is a part was destroyed; keep it as long as the view");
}

Result<BufferUse> use_buffer(const Context& entered, cuhitch_buffer handle) {
  auto use = lease_buffer(handle);
  if (use && use->buffer->context() != entered) [[unlikely]] {
    auto hold = ContextHold::take(use->buffer->context());
    if (hold) {
      use->hold = std::move(*hold);
    } else {
      use = std::move(hold).failure();
    }
  }
  return use;
}

Result<Extent> part_of(const Extent& whole, std::uint64_t offset, std::uint64_t size) {
  if (offset > whole.size || size > whole.size - offset) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, size, " bytes at offset ", offset,
                " do not lie within a buffer of ", whole.size, " bytes");
  }
  Extent part = whole;
  part.size = size;
  if (part.device_address != 0) part.device_address += offset;
  if (part.host_address != nullptr)
    part.host_address = static_cast<char*>(part.host_address) + offset;
  return part;
}

Result<> create_buffer(std::int32_t kind, std::uint64_t size, std::uint32_t flags,
                       cuhitch_buffer* output) {
  if (kind < CUHITCH_MEMORY_DEVICE || kind > CUHITCH_MEMORY_PINNED) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the kind is ", kind,
                "; use CUHITCH_MEMORY_DEVICE, CUHITCH_MEMORY_MANAGED or CUHITCH_MEMORY_PINNED");
  }
  HITCH_TRY(require_known_flags(flags, kind == CUHITCH_MEMORY_PINNED ? pinned_flags : 0));
  HITCH_TRY(require_allocatable(size));
  HITCH_LET(scope, ContextScope::enter_current());
  release_orphans();
  auto buffer =
      std::make_unique<AllocatedBuffer>(scope.context(), Extent{.kind = kind, .size = size});
  if (const auto allocated = allocate(buffer->extent, flags); !allocated) {
    return explain_allocation(allocated.failure(), size, scope.context());
  }
  return publish_owner(std::move(buffer), output);
}

Result<> require_allocatable(std::uint64_t size) {
  if (const auto number = static_cast<std::int64_t>(size); number < 0) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the size is ", size, "; was it the negative number ",
                number, "?");
  }
  return {};
}

Failure explain_allocation(const Failure& failure, std::uint64_t size, const Context& context) {
  return fail(failure.status(), "cannot allocate ", size, " bytes for device ", context.device,
              ": ", failure.message());
}

Result<> register_buffer(void* host, std::uint64_t size, std::uint32_t flags,
                         cuhitch_buffer* output) {
  HITCH_TRY(require_range(host, size, "host"));
  HITCH_TRY(require_known_flags(flags, register_flags));
  HITCH_LET(scope, ContextScope::enter_current());
  auto buffer = std::make_unique<RegisteredBuffer>(
      scope.context(), Extent{.kind = CUHITCH_MEMORY_PINNED, .host_address = host, .size = size});
  if (size != 0) HITCH_TRY(HITCH_DRIVER(cuMemHostRegister, host, size, flags));
  return publish_owner(std::move(buffer), output);
}

Result<> wrap_buffer(void* address, std::uint64_t size, cuhitch_buffer* output) {
  HITCH_TRY(require_range(address, size, "address"));
  HITCH_LET(found, describe_address(address_of(address)));
  HITCH_TRY(require_wrappable(found.info, address_of(address), size));
  HITCH_LET(scope, enter_owner(found));
  Extent extent{.size = size};
  if (found.info.kind != CUHITCH_MEMORY_HOST) {
    // Asked again, since the address for kernels depends on which context is current.
    HITCH_LET(facts, describe_address(address_of(address)));
    extent = {found.info.kind, address_of(facts.info.device_address), facts.info.host_address,
              size};
  }
  return publish(std::make_unique<WrappedBuffer>(scope.context(), extent), output);
}

Result<> view_buffer(cuhitch_buffer handle, std::uint64_t offset, std::uint64_t size,
                     cuhitch_buffer* output) {
  HITCH_LET(use, lease_buffer(handle));
  HITCH_TRY(ContextHold::take(use.buffer->context()));
  HITCH_LET(part, part_of(use.extent(), offset, size));
  auto view = std::make_unique<Buffer>(use.buffer->context(), part);
  view->whole = use.whole ? use.buffer->whole : handle;
  return publish(std::move(view), output);
}

}  // namespace hitch::device
