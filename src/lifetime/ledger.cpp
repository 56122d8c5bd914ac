#include "lifetime/ledger.hpp"

#include "lifetime/capture.hpp"
#include "memory/buffer.hpp"

namespace hitch::device {
namespace {

// Read without a lock, and only ever added to.
constinit std::atomic<Ledger*> ledgers{nullptr};

// Unlocks meanwhile. A pool's memory outlives its context, so everything is still released.
void end_life(Ledger& ledger, const Context& next, std::unique_lock<OrderedMutex>& lock) {
  Garbage garbage = std::exchange(ledger.garbage, {});
  ledger.timeline.forget();
  ledger.has_tokens = ledger.has_garbage = false;
  ledger.life = next;
  lock.unlock();
  for (const HeldMemory& held : garbage.busy) static_cast<void>(held.buffer->release());
  for (const auto& object : garbage.unsettled) static_cast<void>(object->release());
  garbage = {};
  release_lost_captures();
  lock.lock();
}

}  // namespace

Ledger* new_ledger() {
  auto* ledger = new Ledger;
  ledger->next = ledgers;
  ledgers = ledger;
  return ledger;
}

OpenLedger::OpenLedger(const Context& context)
    : ledger_(context.record->ledger), lock_(ledger_->mutex) {
  if (ledger_->life.epoch < context.epoch) [[unlikely]] {
    end_life(*ledger_, context, lock_);
  }
}

void visit_ledgers(std::atomic<bool> Ledger::* flag,
                   const std::function<void(const Context&)>& work) {
  for (Ledger* ledger = ledgers; ledger != nullptr; ledger = ledger->next) {
    if (!(ledger->*flag)) continue;
    std::unique_lock lock(ledger->mutex);
    const Context life = ledger->life;
    lock.unlock();
    if (const auto scope = ContextScope::enter_whole(life)) {
      const RelaxedCapture relaxed;
      work(life);
    } else if (scope.failure().status() == CUHITCH_ERROR_CONTEXT_LOST) {
      lock.lock();
      if (ledger->life == life) end_life(*ledger, life, lock);
    }
  }
}

}  // namespace hitch::device
