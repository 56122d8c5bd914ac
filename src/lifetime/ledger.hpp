// What cuhitch holds for one context on nobody's behalf: how far its streams have got, and garbage.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "context/context.hpp"
#include "context/lock_order.hpp"
#include "lifetime/timeline.hpp"

namespace hitch::device {

class Buffer;

struct HeldMemory {
  std::unique_ptr<Buffer> buffer;
  std::uint64_t size = 0;
  // No work uses the memory once the timeline has reached this.
  std::uint64_t number = 0;
};

struct LeavingMemory {
  CUevent event = nullptr;
  std::uint64_t size = 0;
};

struct Garbage {
  // Device memory that is ready for reuse, and that will be; the oldest first.
  std::deque<HeldMemory> idle;
  std::deque<HeldMemory> busy;
  std::uint64_t reusable_size = 0;

  // A stream for frees alone, the number of the marks that it is behind, and the bytes on it.
  CUstream free_stream = nullptr;
  std::uint64_t free_stream_number = 0;
  std::deque<LeavingMemory> leaving;
  std::uint64_t unmarked_size = 0;
  std::uint64_t leaving_size = 0;

  // What only a wait for the whole context can release.
  std::vector<std::unique_ptr<Object>> unsettled;
  std::uint64_t unsettled_size = 0;

  // 0 until it is needed.
  std::uint64_t device_size = 0;
};

// One for each ContextRecord, and never freed. It starts afresh with each life of the context.
struct Ledger {
  Timeline timeline;
  // Read without the lock, to skip a ledger that has nothing to look at.
  std::atomic<bool> has_tokens{false};
  std::atomic<bool> has_garbage{false};
  OrderedMutex mutex{LockRank::ledger};
  Context life;
  Garbage garbage;
  Ledger* next = nullptr;
};

Ledger* new_ledger();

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

// Runs `work` in each living context whose ledger has this flag set, in a mode that spoils no
// capture. Empties the ledgers of contexts that have ended.
void visit_ledgers(std::atomic<bool> Ledger::* flag,
                   const std::function<void(const Context&)>& work);

}  // namespace hitch::device
