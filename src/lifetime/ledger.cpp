#include "lifetime/ledger.hpp"

#include "dispatch/calls.hpp"
#include "lifetime/capture.hpp"
#include "status/codes.hpp"

namespace hitch::device {
namespace {

// Read without a lock, and only ever added to.
constinit std::atomic<Ledger*> ledgers{nullptr};

// Unlocks meanwhile. A pool's memory outlives its context, so everything is still released.
void end_life(Ledger& ledger, const Context& next, std::unique_lock<OrderedMutex>& lock) {
  Garbage garbage = std::exchange(ledger.garbage, {});
  ledger.timeline.forget();
  ledger.has_tokens = ledger.has_garbage = ledger.is_over_bound = false;
  ledger.life = next;
  lock.unlock();
  for (const HeldBlock& held : garbage.busy) static_cast<void>(held.block->release());
  for (const HeldBlock& held : garbage.idle) static_cast<void>(held.block->release());
  for (const auto& block : garbage.aside) static_cast<void>(block->release());
  garbage = {};
  release_lost_captures();
  lock.lock();
}

bool may_pass(cuhitch_status failure) {
  return domain_of(failure) == CUHITCH_DOMAIN_DRIVER &&
         !has_ended_all_work(static_cast<CUresult>(code_of(failure)));
}

}  // namespace

Ledger& new_ledger(const Context& context) {
  auto made = std::make_unique<Ledger>();
  Ledger* earlier = nullptr;
  if (!context.record->ledger.compare_exchange_strong(earlier, made.get())) return *earlier;
  Ledger* ledger = made.release();
  ledger->next = ledgers;
  while (!ledgers.compare_exchange_weak(ledger->next, ledger)) {
  }
  return *ledger;
}

OpenLedger::OpenLedger(const Context& context)
    : ledger_(&ledger_of(context)), lock_(ledger_->mutex) {
  if (ledger_->life.epoch < context.epoch) [[unlikely]] {
    ledger_->device_size = 0;
    end_life(*ledger_, context, lock_);
  }
  if (ledger_->device_size != 0) return;
  std::size_t size = 0;
  static_cast<void>(HITCH_RAW(cuDeviceTotalMem, &size, context.device));
  ledger_->device_size = size;
}

bool visit_ledgers(std::atomic<bool> Ledger::* flag,
                   const std::function<void(const Context&)>& work) {
  bool is_any_left = false;
  for (Ledger* ledger = ledgers; ledger != nullptr; ledger = ledger->next) {
    if (!(ledger->*flag)) continue;
    std::unique_lock lock(ledger->mutex);
    const Context life = ledger->life;
    lock.unlock();
    if (const auto scope = ContextScope::enter_whole(life)) {
      work(life);
      is_any_left = is_any_left || ledger->*flag;
    } else if (scope.failure().status() == CUHITCH_ERROR_CONTEXT_LOST) {
      lock.lock();
      if (ledger->life == life) end_life(*ledger, life, lock);
    } else if (may_pass(scope.failure().status())) {
      is_any_left = true;
    }
  }
  return is_any_left;
}

}  // namespace hitch::device
