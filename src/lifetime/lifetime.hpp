// When memory, code or a caller's object may go. The driver's frees wait for the whole context and
// stall other threads' launches, so a dropped block is not freed. It goes through these states:
//
//   busy     Work that cuhitch has queued may still use it. That is the work of every stream, not
//            only of those that it was passed to, since a kernel may have stored its address.
//   idle     That work is done, and the next allocation of about its size takes it.
//   leaving  There was no room for it among those two, or its owner named a stream for the free
//            while others were busy. It is being freed in the order of a stream of cuhitch's.
//   aside    Only a wait for the whole context makes it safe: its address was given out, it is not
//            plain device memory, or a kernel ran where cuhitch has no mark. It goes at the next
//            such wait. So does one that other contexts have used, after a wait for their marks.
//
// Sizes are counted as the driver counts them, in whole pages. There are two limits:
//
//   The bound, a 64th of the device's memory and at most 1 GiB. Busy and idle blocks stay within
//   it. While all four states together do not, the reaper's thread frees what the device has
//   finished with, so that the program need make no further call. An allocation waits for the
//   device if what is aside passes the bound.
//
//   An eighth of the device's memory. Beyond it other libraries could go short, so whoever adds
//   more waits: a drop for blocks, a launch for the arrays that queued kernels keep, and a stream
//   that was named for a free for the other streams.
//
// Recorded work keeps what it uses for as long as its graph lives. What is the caller's stands here
// as a token, which the caller gets back when the work is done.
//
// There are four verbs: obtain, use, let_go and collect. CUHITCH_LOG=memory explains each step.
#pragma once

#include <functional>
#include <memory>

#include "lifetime/block.hpp"
#include "lifetime/capture.hpp"
#include "lifetime/ledger.hpp"

namespace hitch::device {

// Device memory that an idle block could supply. Nothing can if the size is 0.
struct Want {
  std::uint64_t size = 0;
  // Null for cuMemAlloc's.
  CUmemoryPool pool = nullptr;
};

// In a scope of the context. Gives an idle block, or else runs `allocate` and gives null. If memory
// has run out, it runs that once more without the garbage of any context.
Result<std::unique_ptr<Block>> obtain(const Context& context, const Want& want,
                                      const std::function<Result<>()>& allocate);

// Where a call has queued work, in the context that is current.
struct Queue {
  const Context& context;
  CUstream native;
  // Null for another library's stream that has no handle, and for a green context's default one.
  Lane* lane;

  // Whether the next launch is sure to find room in the driver's queue, and nothing to wait for.
  [[nodiscard]] bool has_room() const;
};

// What has been queued.
enum class Work : std::uint8_t { without_blocks, with_blocks, with_tokens, free };

// For how long queued work needs what it uses.
enum class Span : std::uint8_t { until_done, own_graph, foreign_graph };

// Adds what the work needs. Until it is done, that is only tokens: marks protect the blocks.
using Gather = std::function<void(Kept&, Span)>;

[[gnu::noinline]] void use_anywhere(const Queue& queue, Work work, const Gather& gather);

// To be called after work is queued, while its blocks are still leased.
template <class Needs = void (*)(Kept&, Span)>
void use(const Queue& queue, Work work, const Needs& gather = [](Kept&, Span) {}) {
  Lane* lane = queue.lane;
  if (work > Work::with_blocks || lane == nullptr ||
      lane->may_be_captured.load(std::memory_order_relaxed)) [[unlikely]] {
    return use_anywhere(queue, work, std::cref(gather));
  }
  lane->count_work();
  lane->has_unmarked_work.store(true, std::memory_order_release);
}

// These can be called in any context, and after its end. The token is finished once the work that
// cuhitch has queued in the context is.
void let_go(std::unique_ptr<Block> block);
void let_go(const Context& context, Token token);

// Frees a pool's memory behind the queue's work and all that cuhitch has queued, without waiting.
// The caller answers for work that cuhitch cannot see. False, with nothing freed, if a capture or
// the driver is in the way.
bool let_go(const Block& block, const Queue& queue);

enum class Effort : std::uint8_t {
  // These three wait for nothing.
  finished,  // moves on what the device has finished with
  pools,     // and gives pools their idle blocks back
  idle,      // and frees every idle block
  // The others wait for the whole context, and release what is aside.
  aside,        // only if something is aside; spoils no capture
  quiet_wait,   // spoils no capture
  synchronize,  // stalls no other thread
  everything,   // as far as needed to hold nothing; spoils no capture
};

// Fails only for the two efforts that always wait.
Result<> collect(const Context& context, Effort effort);

// The bytes in the four states. Needs a hold on the context.
std::uint64_t held_size(const Context& context);

}  // namespace hitch::device
