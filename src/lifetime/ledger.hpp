// What cuhitch holds for one context on nobody's behalf: how far its streams have got, and garbage.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "context/lock_order.hpp"
#include "lifetime/block.hpp"
#include "lifetime/timeline.hpp"

namespace hitch::device {

struct HeldBlock {
  std::unique_ptr<Block> block;
  // No work uses the memory once the timeline has reached this.
  std::uint64_t number = 0;
};

struct LeavingMemory {
  CUevent event = nullptr;
  std::uint64_t size = 0;
};

// The states are those of lifetime.hpp.
struct Garbage {
  // The oldest first.
  std::deque<HeldBlock> busy;
  std::deque<HeldBlock> idle;
  Footprint reusable;

  // A stream for frees alone, and the number of the marks that it is behind. The frees on it that
  // no event follows yet are `unmarked`.
  CUstream free_stream = nullptr;
  std::uint64_t free_stream_number = 0;
  Footprint unmarked;
  std::deque<LeavingMemory> leaving;
  std::uint64_t marked_size = 0;

  // The number is that of the marks which were made before the last of them was put aside.
  std::vector<std::unique_ptr<Block>> aside;
  Footprint aside_footprint;
  std::uint64_t aside_number = 0;

  [[nodiscard]] std::uint64_t leaving_size() const { return unmarked.size() + marked_size; }
  [[nodiscard]] std::uint64_t size() const {
    return reusable.size() + leaving_size() + aside_footprint.size();
  }
};

// One for each ContextRecord, and never freed. It starts afresh with each life of the context.
struct Ledger {
  Timeline timeline;
  // Not 0 while a kernel may be running where no mark follows it.
  std::atomic<std::uint64_t> unseen_work{0};
  // Read without the lock, to skip a ledger that has nothing to look at.
  std::atomic<bool> has_tokens{false};
  std::atomic<bool> has_garbage{false};
  std::atomic<bool> is_over_bound{false};
  // The threads that are releasing what they took from `aside`.
  std::atomic<std::uint32_t> releasers{0};
  OrderedMutex mutex{LockRank::ledger};
  Context life;
  Garbage garbage;
  std::uint64_t device_size = 0;
  Ledger* next = nullptr;

  // The two limits of lifetime.hpp.
  [[nodiscard]] std::uint64_t bound() const {
    return std::min(device_size / 64, std::uint64_t{1} << 30U);
  }
  [[nodiscard]] std::uint64_t most() const { return device_size / 8; }
};

[[gnu::cold, gnu::noinline]] Ledger& new_ledger(const Context& context);

inline Ledger& ledger_of(const Context& context) {
  Ledger* ledger = context.record->ledger.load(std::memory_order_acquire);
  return ledger != nullptr ? *ledger : new_ledger(context);
}

// The locked ledger of a context that the caller holds. Nothing that waits for queued work, takes a
// hold or ends a lease may run meanwhile.
class OpenLedger {
 public:
  explicit OpenLedger(const Context& context);

  Ledger& operator*() const { return *ledger_; }
  Ledger* operator->() const { return ledger_; }

 private:
  Ledger* ledger_;
  std::unique_lock<OrderedMutex> lock_;
};

// Runs `work` in a scope of each living context whose ledger has this flag set, and says whether
// any still has it. Empties the ledgers of contexts that have ended.
bool visit_ledgers(std::atomic<bool> Ledger::* flag,
                   const std::function<void(const Context&)>& work);

}  // namespace hitch::device
