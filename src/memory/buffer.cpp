#include "memory/buffer.hpp"

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "memory/memory.hpp"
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

// The memory is the caller's. Without a token it may be freed as soon as the handle is destroyed.
class BorrowedBuffer final : public Buffer {
 public:
  BorrowedBuffer(const Context& context, const Extent& memory, bool is_registered)
      : Buffer(context, memory), is_registered_(is_registered) {
    backing = Backing::borrowed;
    capacity = extent.size;
  }

  Result<> keep(std::uint64_t keeper, std::uint64_t token) {
    if (has_token_.exchange(true)) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the buffer has a token already");
    }
    token_ = make_token(keeper, token, extent.device_address, extent.size);
    return {};
  }

  bool prepare_to_be_kept() override { return has_token_ && (is_kept_ = true); }
  [[nodiscard]] bool is_kept() const { return is_kept_; }

  // While a part of an array is pinned, the driver refuses every copy of the whole, whoever makes
  // it. So that cannot be put off.
  void discard(std::unique_ptr<Object> self) override {
    if (is_registered_) {
      static_cast<void>(release());
    } else if (token_ && is_exposed) {
      Buffer::discard(std::move(self));
    } else if (token_ && was_queued) {
      let_go(context(), std::move(token_));
    }
  }
  [[nodiscard]] bool discard_may_wait() const override {
    return is_registered_ || (has_token_ && Buffer::discard_may_wait());
  }

  [[nodiscard]] bool is_registered() const { return is_registered_; }

 private:
  Result<> release_native() override {
    if (is_registered_ && extent.size == 0) return {};
    HITCH_TRY(wait_for_queued_work());
    return is_registered_ ? HITCH_DRIVER(cuMemHostUnregister, extent.host_address) : Result<>();
  }

  bool is_registered_;
  std::atomic<bool> has_token_{false};
  std::atomic<bool> is_kept_{false};
  Token token_;
};

// Memory that another object keeps alive: a module's global, or a loan.
class KeptBuffer final : public Buffer {
 public:
  using Buffer::Buffer;
  KeptBuffer(const KeptBuffer&) = delete;
  KeptBuffer& operator=(const KeptBuffer&) = delete;
  ~KeptBuffer() override {
    if (is_host_loan_) --context().record->host_loans;
  }

  Result<> release() override { return keeper.release(); }
  [[nodiscard]] bool discard_may_wait() const override {
    return keeper && keeper->discard_may_wait();
  }

  void add_visitor(const Context& other) override {
    if (keeper) static_cast<Block&>(*keeper).add_visitor(other);
  }

  void forbid_resets() {
    is_host_loan_ = true;
    ++context().record->host_loans;
  }

  Lease<Object> keeper;

 private:
  bool is_host_loan_ = false;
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

Result<bool> Buffer::is_reachable_from(std::int32_t /*device*/) const {
  HITCH_LET(facts, describe_address(extent.device_address));
  return facts.info.device_address != nullptr;
}

Result<> lend_buffer(cuhitch_buffer handle, cuhitch_buffer* output) {
  HITCH_LET(use, lease_buffer(handle));
  HITCH_TRY(ContextHold::take(use.buffer->context()));
  const Lease<Buffer>& owner = use.owner();
  owner->is_exposed = true;
  auto loan = std::make_unique<KeptBuffer>(owner->context(), use.extent());
  if (owner->prepare_to_be_kept()) {
    loan->keeper = owner.share();
  } else {
    loan->whole = use.whole ? use.buffer->whole : handle;
  }
  const bool outlives_a_reset = owner->backing == Backing::borrowed &&
                                static_cast<const BorrowedBuffer&>(*owner).is_registered();
  if (use.extent().host_address != nullptr && !outlives_a_reset) loan->forbid_resets();
  return publish(std::move(loan), output);
}

// Only buffers become idle.
Result<> publish_reused(std::unique_ptr<Block> block, std::uint64_t size, cuhitch_buffer* output) {
  std::unique_ptr<Buffer> buffer(static_cast<Buffer*>(block.release()));
  buffer->extent.size = size;
  return publish(std::move(buffer), output);
}

Result<> destroy_buffer(cuhitch_buffer handle) {
  bool is_borrowed = false;
  if (const Lease<Buffer> buffer(handle); buffer)
    is_borrowed = buffer->backing == Backing::borrowed;
  if (!is_borrowed) return destroy<Buffer>(handle);
  // In a forked child, the thread that has a lease is gone.
  return handles::erase_and_wait(handle, Buffer::kind, [](const Object& buffer) {
    return driver_state == DriverState::ready &&
           !static_cast<const BorrowedBuffer&>(buffer).is_kept();
  });
}

Result<> keep_for_buffer(cuhitch_buffer handle, std::uint64_t keeper, std::uint64_t token) {
  HITCH_LET(buffer, lease<Buffer>(handle));
  if (buffer->backing == Backing::borrowed) {
    return static_cast<BorrowedBuffer&>(*buffer).keep(keeper, token);
  }
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
              "the buffer is neither wrapped nor registered, so it needs nothing of the caller's");
}

Result<> publish_kept_buffer(const Context& context, CUdeviceptr address, std::uint64_t size,
                             Lease<Object> keeper, cuhitch_buffer* output) {
  HITCH_LET(facts, describe_address(address));
  Extent extent{.device_address = address, .size = size};
  if (facts.info.kind == CUHITCH_MEMORY_MANAGED) {
    extent = {CUHITCH_MEMORY_MANAGED, address, pointer_to(address), size};
  }
  auto buffer = std::make_unique<KeptBuffer>(context, extent);
  buffer->keeper = std::move(keeper);
  return publish(std::move(buffer), output);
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
  const Context& context = scope.context();
  const bool is_on_device = kind == CUHITCH_MEMORY_DEVICE;
  Extent extent{.kind = kind, .size = size};
  auto reused = obtain(context, {is_on_device ? size : 0},
                       [&extent, flags] { return allocate(extent, flags); });
  if (!reused) return explain_allocation(reused.failure(), size, context);
  if (*reused) return publish_reused(std::move(*reused), size, output);
  auto buffer = std::make_unique<AllocatedBuffer>(context, extent);
  buffer->backing = is_on_device ? Backing::device : Backing::host;
  buffer->start = is_on_device ? extent.device_address : address_of(extent.host_address);
  buffer->capacity = size;
  if (size != 0) log_block(*buffer, "is new: no idle block fits");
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
  auto buffer = std::make_unique<BorrowedBuffer>(
      scope.context(), Extent{.kind = CUHITCH_MEMORY_PINNED, .host_address = host, .size = size},
      true);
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
  // It allocates nothing, but wrapped memory can pile up as garbage too.
  HITCH_TRY(obtain(scope.context(), {}, [] { return Result<>(); }));
  return publish(std::make_unique<BorrowedBuffer>(scope.context(), extent, false), output);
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
