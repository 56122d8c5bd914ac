#include "memory/pool.hpp"

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "lifetime/orphans.hpp"
#include "memory/buffer.hpp"
#include "memory/memory.hpp"
#include "memory/native_pools.hpp"

namespace hitch::device {
namespace {

// After cuMemFree a pool counts the memory as used for ever, and the default stream would spoil a
// capture. So the free gets a stream of its own, if one can be made.
Result<> free_after_queued_work(CUdeviceptr address) {
  HITCH_TRY(wait_for_queued_work());
  CUstream stream = nullptr;
  if (HITCH_RAW(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) stream = nullptr;
  Result<> freed = HITCH_DRIVER(cuMemFreeAsync, address, stream);
  if (freed) freed = HITCH_DRIVER(cuStreamSynchronize, stream);
  if (stream == nullptr) return freed;
  const Result<> destroyed = HITCH_DRIVER(cuStreamDestroy, stream);
  return freed ? destroyed : freed;
}

class PoolBuffer final : public Buffer {
 public:
  using Buffer::Buffer;

  Result<> allocate(const Want& want, CUstream stream) {
    if (want.size == 0) return {};
    CUdeviceptr* address = &extent.device_address;
    HITCH_TRY(HITCH_DRIVER(cuMemAllocFromPoolAsync, address, want.size, want.pool, stream));
    backing = Backing::pool;
    start = *address;
    capacity = want.size;
    pool = want.pool;
    auto facts = describe_address(*address);
    if (facts) {
      allocation_id_ = facts->allocation_id;
      return {};
    }
    static_cast<void>(HITCH_RAW(cuMemFreeAsync, *address, stream));
    return std::move(facts).failure();
  }

  Result<> free_on_stream(cuhitch_stream stream) override {
    StreamUse use;
    if (stream != 0) {
      HITCH_LET(held, lease<Stream>(stream));
      use.stream = std::move(held);
    }
    // Of two threads that destroy it at once, only one may write the stream.
    if (!frees_on_stream_.exchange(true)) free_stream_ = std::move(use);
    return {};
  }

  // If the stream cannot take the free, the blocking one still gives the memory back.
  Result<> release() override {
    if (frees_on_stream_ && !was_recorded && extent.size != 0 && queue_free()) return {};
    return Buffer::release();
  }

  // The stream that was chosen for the free knows nothing of a graph or a call that came later.
  void discard(std::unique_ptr<Object> self) override {
    free_stream_ = {};
    frees_on_stream_ = false;
    Buffer::discard(std::move(self));
  }

  // Peer access does not cover a pool.
  [[nodiscard]] Result<bool> is_reachable_from(std::int32_t device) const override {
    CUmemLocation location{};
    location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    location.id = device;
    CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    HITCH_TRY(HITCH_DRIVER(cuMemPoolGetAccess, &access, pool, &location));
    return access != CU_MEM_ACCESS_FLAGS_PROT_NONE;
  }

 private:
  [[nodiscard]] bool queue_free() const {
    const auto scope = free_stream_.stream ? free_stream_.stream->enter() : enter();
    if (!scope) return false;
    const auto hold = scope->also_hold(context());
    return hold && let_go(*this, queue_of(*scope, free_stream_));
  }

  Result<> release_native() override {
    if (extent.size == 0) return {};
    return free_after_queued_work(extent.device_address);
  }

  void release_orphan() override {
    if (allocation_id_ == 0) return;
    add_orphan(context().device,
               [address = extent.device_address, id = allocation_id_]() -> Result<> {
                 // Should the reset have freed it after all, the address may be another's by now.
                 HITCH_LET(facts, describe_address(address));
                 return facts.allocation_id == id ? free_after_queued_work(address) : Result<>();
               });
  }

  unsigned long long allocation_id_ = 0;
  std::atomic<bool> frees_on_stream_{false};
  StreamUse free_stream_;
};

// The driver would give an address that has no memory until the graph runs, and then refuse the
// graph's second launch.
Result<> require_no_capture(CUstream stream) {
  HITCH_LET(capturing, is_capturing(stream));
  if (!capturing) return {};
  return fail(CUHITCH_ERROR_INVALID_STATE,
              "a pool cannot allocate during a capture of the stream; allocate before the capture, "
              "or without a pool and a stream");
}

// Pool 0 is the current one of the stream's device.
Result<Lease<Pool>> lease_pool(cuhitch_pool pool) {
  if (pool == 0) return Lease<Pool>();
  return lease<Pool>(pool);
}

}  // namespace

Result<> Pool::release_native() {
  if (!is_owned) return {};
  HITCH_TRY(collect(context(), Effort::pools));
  return retire_pool(context().device, native);
}

void Pool::release_orphan() {
  if (!is_owned) return;
  const std::int32_t device = context().device;
  add_orphan(device, [device, pool = native] { return retire_pool(device, pool); });
}

Result<> create_pool_buffer(cuhitch_pool pool, std::uint64_t size, cuhitch_stream stream,
                            cuhitch_buffer* output) {
  HITCH_TRY(require_allocatable(size));
  HITCH_LET(source, lease_pool(pool));
  HITCH_LET(entered, enter_stream(stream, source ? &source->context() : nullptr));
  // The memory lies on the pool's device, wherever the stream is.
  const Context& here = entered.scope.context();
  const Context& home =
      source && source->context().device != here.device ? source->context() : here;
  const auto hold = entered.scope.also_hold(source ? source->context() : here);
  if (!hold) return hold.failure();
  if (!entered.use.stream || entered.use.stream->may_be_captured()) {
    HITCH_TRY(require_no_capture(entered.native()));
  }
  Want want{size, source ? source->native : nullptr};
  if (!source) HITCH_TRY(HITCH_DRIVER(cuDeviceGetMemPool, &want.pool, home.device));
  std::unique_ptr<PoolBuffer> buffer;
  const auto allocate = [&] {
    buffer = std::make_unique<PoolBuffer>(home, Extent{.size = size});
    return buffer->allocate(want, entered.native());
  };
  auto reused = obtain(here, home == here ? want : Want{}, std::cref(allocate));
  if (!reused) return explain_allocation(reused.failure(), size, home);
  if (*reused) return publish_reused(std::move(*reused), size, output);
  if (size != 0) log_block(*buffer, "is new: no idle block fits");
  buffer->note_queued(here);
  use(queue_of(entered), Work::with_blocks);
  return publish(std::move(buffer), output);
}

}  // namespace hitch::device
