// Buffers: memory that knows its size and its context.
#pragma once

#include <cuhitch/buffer.h>

#include <cstdint>
#include <memory>

#include "stream/stream.hpp"

namespace hitch::device {

struct Extent {
  std::int32_t kind = CUHITCH_MEMORY_DEVICE;
  // 0 or null where that side cannot reach the memory.
  CUdeviceptr device_address = 0;
  void* host_address = nullptr;
  std::uint64_t size = 0;
};

// As it stands, a buffer owns nothing; its subclasses do.
class Buffer : public Block {
 public:
  static constexpr HandleKind kind = HandleKind::buffer;

  explicit Buffer(const Context& context, const Extent& memory = {})
      : Block(context), extent(memory) {}

  Extent extent;
  // For a view, the buffer that it is a part of, whose Block alone counts; otherwise 0.
  cuhitch_buffer whole = 0;
  // A graph may then use it on any stream, and at any later time.
  std::atomic<bool> was_recorded{false};

  void discard(std::unique_ptr<Object> self) override {
    if (capacity != 0) Block::discard(std::move(self));
  }
  [[nodiscard]] bool discard_may_wait() const override {
    return capacity != 0 && Block::discard_may_wait();
  }

  // For a call that queues work on the buffer in this context.
  void note_queued(const Context& where) {
    if (where != context()) return add_visitor(where);
    was_queued = true;
  }

  // Before a graph or a loan takes a lease for long. False if that lease would keep nothing.
  virtual bool prepare_to_be_kept() { return true; }

  // Whether a kernel of another device's context, which is current, can use the memory.
  [[nodiscard]] virtual Result<bool> is_reachable_from(std::int32_t device) const;

  // Makes the release free the memory in the stream's order. Fails unless it came from a pool.
  virtual Result<> free_on_stream(cuhitch_stream stream);

 protected:
  Result<> release_native() override { return {}; }
};

// Keeps a buffer's memory from being freed, for the length of one call.
struct BufferUse {
  Lease<Buffer> buffer;
  Lease<Buffer> whole;
  ContextHold hold;

  [[nodiscard]] const Extent& extent() const { return buffer->extent; }
  [[nodiscard]] const Lease<Buffer>& owner() const { return whole ? whole : buffer; }

  void note_queued(const Context& context) const { owner()->note_queued(context); }
  void gather(Kept& kept, Span span) const {
    if (span == Span::until_done || !owner()->prepare_to_be_kept()) return;
    owner()->was_recorded = true;
    kept.add(owner().share());
  }
};

// Does not look at the buffer's context.
Result<BufferUse> lease_buffer(cuhitch_buffer handle);

// For a call that has entered another object's context, such as a launch. Takes no lock, and calls
// no driver function if the buffer is of that context too.
Result<BufferUse> use_buffer(const Context& entered, cuhitch_buffer handle);

// The part of a buffer, or CUHITCH_ERROR_OUT_OF_RANGE.
Result<Extent> part_of(const Extent& whole, std::uint64_t offset, std::uint64_t size);

// What cuhitch_buffer_create, _register, _wrap and _view do.
Result<> create_buffer(std::int32_t kind, std::uint64_t size, std::uint32_t flags,
                       cuhitch_buffer* output);
Result<> register_buffer(void* host, std::uint64_t size, std::uint32_t flags,
                         cuhitch_buffer* output);
Result<> wrap_buffer(void* address, std::uint64_t size, cuhitch_buffer* output);
Result<> view_buffer(cuhitch_buffer handle, std::uint64_t offset, std::uint64_t size,
                     cuhitch_buffer* output);

// What cuhitch_buffer_lend does.
Result<> lend_buffer(cuhitch_buffer handle, cuhitch_buffer* output);

// Gives an idle block a handle as a buffer of this size.
Result<> publish_reused(std::unique_ptr<Block> block, std::uint64_t size, cuhitch_buffer* output);

// What cuhitch_buffer_destroy does.
Result<> destroy_buffer(cuhitch_buffer handle);

// What cuhitch_keep_for_buffer does.
Result<> keep_for_buffer(cuhitch_buffer handle, std::uint64_t keeper, std::uint64_t token);

// Refuses a size that the driver could round up to 0.
Result<> require_allocatable(std::uint64_t size);

// Adds the size and the device to the failure of an allocation.
Failure explain_allocation(const Failure& failure, std::uint64_t size, const Context& context);

// Publishes a buffer over memory that `keeper`, a Block, keeps alive, such as a module's global.
Result<> publish_kept_buffer(const Context& context, CUdeviceptr address, std::uint64_t size,
                             Lease<Object> keeper, cuhitch_buffer* output);

}  // namespace hitch::device
