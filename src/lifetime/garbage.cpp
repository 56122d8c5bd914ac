// Three of the verbs: obtain, let_go and collect.
#include <algorithm>

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "lifetime/lifetime.hpp"
#include "lifetime/orphans.hpp"
#include "lifetime/reaper.hpp"
#include "lifetime/states.hpp"
#include "platform/threads.hpp"
#include "status/codes.hpp"

namespace hitch::device {
namespace {

// Runs `work` on the locked ledger, unless the context cannot be entered.
template <class Work>
void with_ledger(const Context& context, const Work& work) {
  if (const auto scope = ContextScope::enter_whole(context)) work(*OpenLedger(context));
}

// The rest of these need a scope of the whole context.

// Waits for the work that cuhitch has marked, which stalls nobody. A stream does the waiting, since
// another thread may reuse an event at any time.
bool wait_for_marks(const Context& context) {
  CUstream stream = nullptr;
  if (HITCH_RAW(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) return false;
  const bool is_behind = OpenLedger(context)->timeline.put_behind_marks(stream);
  const bool has_waited = HITCH_RAW(cuStreamSynchronize, stream) == CUDA_SUCCESS;
  static_cast<void>(HITCH_RAW(cuStreamDestroy, stream));
  return is_behind && has_waited;
}

// After a wait for the whole context, no earlier work is unseen any more. Each wait has a number of
// its own, so that it clears no work that was queued meanwhile.
template <class Wait>
Result<> see_all_work(const Context& context, const Wait& wait) {
  static constinit std::atomic<std::uint64_t> waits{1};
  auto& unseen = ledger_of(context).unseen_work;
  std::uint64_t number = ++waits;
  if (unseen != 0) unseen = number;
  HITCH_TRY(wait());
  unseen.compare_exchange_strong(number, 0);
  return {};
}

// Each release waits for the whole context. Releasing one block may put another aside.
void release_aside(const Context& context) {
  Ledger& ledger = ledger_of(context);
  while (true) {
    std::vector<std::unique_ptr<Block>> blocks;
    {
      const OpenLedger locked(context);
      blocks.swap(ledger.garbage.aside);
      ledger.garbage.aside_footprint = {};
      if (blocks.empty()) return;
      ++ledger.releasers;
    }
    const auto leave = [](Ledger* left) { --left->releasers; };
    const std::unique_ptr<Ledger, decltype(leave)> releasing(&ledger, leave);
    if (ledger.unseen_work != 0) static_cast<void>(see_all_work(context, wait_for_queued_work));
    for (std::unique_ptr<Block>& block : blocks) {
      log_block(*block, "is freed: the whole context is waited for");
      if (const Result<> released = block->release(); !released) {
        log_block(*block, concat("could not be freed: ", released.failure().message()).c_str());
      }
      block = nullptr;
    }
  }
}

// For a call of the program's, which must see the outcome even if the reaper was quicker.
void settle(const Context& context) {
  release_aside(context);
  while (ledger_of(context).releasers != 0) platform::pause();
}

void reap_garbage(const Context& context) {
  {
    const OpenLedger ledger(context);
    const Garbage& garbage = ledger->garbage;
    advance_garbage(*ledger);
    see_frees(*ledger, 0);
    ledger->is_over_bound = garbage.size() > ledger->bound();
    if (!ledger->is_over_bound || garbage.leaving_size() != 0) return;
    if (garbage.aside_footprint.size() <= ledger->bound()) return free_idle_to_bound(*ledger);
    if (!ledger->timeline.has_reached(garbage.aside_number)) return;
  }
  release_aside(context);
}

bool reap_all_garbage() {
  return visit_ledgers(&Ledger::is_over_bound, reap_garbage);
}

constinit Chore garbage_chore{reap_all_garbage};

void give_back_everything(const Context& context) {
  settle(context);
  bool must_wait = false;
  {
    const OpenLedger ledger(context);
    ledger->timeline.mark_frees();
    must_wait = !ledger->garbage.busy.empty() || ledger->garbage.leaving_size() != 0 ||
                ledger->timeline.has_unseen_frees();
  }
  if (must_wait) wait_for_marks(context);
  {
    const OpenLedger ledger(context);
    Garbage& garbage = ledger->garbage;
    free_idle(*ledger, false);
    ledger->timeline.destroy_spare_events();
    if (garbage.leaving_size() == 0 && garbage.free_stream != nullptr) {
      static_cast<void>(HITCH_RAW(cuStreamDestroy, std::exchange(garbage.free_stream, {})));
    }
  }
  settle(context);
}

// The free that waits for the context stalls other threads, so the marks are waited for first.
Result<> wait_quietly(const Context& context) {
  OpenLedger(context)->timeline.catch_up();
  wait_for_marks(context);
  return wait_for_queued_work();
}

Result<> wait_and_settle(const Context& context, Effort effort) {
  HITCH_TRY(see_all_work(context, [&] {
    return effort == Effort::synchronize ? HITCH_DRIVER(cuCtxSynchronize) : wait_quietly(context);
  }));
  settle(context);
  advance_garbage(*OpenLedger(context));
  release_orphans();
  return {};
}

std::unique_ptr<Block> reuse(const Context& context, const Want& want) {
  {
    const OpenLedger ledger(context);
    auto block = take_idle(ledger->garbage, want.size, want.pool);
    if (block || ledger->garbage.busy.empty()) return block;
  }
  std::unique_ptr<Block> block;
  with_ledger(context, [&](Ledger& ledger) {
    advance_garbage(ledger);
    block = take_idle(ledger.garbage, want.size, want.pool);
  });
  return block;
}

void make_room(const Context& context) {
  release_orphans();
  release_ended_captures();
  if (!ledger_of(context).has_garbage) return;
  bool is_too_much = false;
  with_ledger(context, [&](Ledger& ledger) {
    const Garbage& garbage = ledger.garbage;
    if (!garbage.busy.empty() || !garbage.leaving.empty()) advance_garbage(ledger);
    is_too_much =
        garbage.aside_footprint.size() > ledger.bound() || garbage.aside.size() > most_blocks;
  });
  if (is_too_much) static_cast<void>(collect(context, Effort::aside));
}

// Null if the marks tell when the block is no longer used.
const char* why_aside(Ledger& ledger, const Block& block) {
  if (!block.visitors.empty()) return "is set aside: another context has used it";
  if (block.is_exposed) return "is set aside: its address was given out";
  if (block.backing == Backing::host || block.backing == Backing::other) {
    return "is set aside: freeing it waits for the whole context";
  }
  if (!block.was_queued.load(std::memory_order_relaxed)) return nullptr;
  if (ledger.unseen_work != 0) return "is set aside: a kernel ran on another library's stream";
  return ledger.timeline.catch_up() ? nullptr : "is set aside: a stream is being captured";
}

// For a stream of the current context, which is not this one.
bool put_behind_context(CUstream stream, const Context& context) {
  const auto hold = ContextHold::take(context);
  if (!hold) return hold.failure().status() == CUHITCH_ERROR_CONTEXT_LOST;
  bool is_marked = false;
  with_ledger(context, [&](Ledger& ledger) { is_marked = ledger.timeline.catch_up(); });
  return is_marked && OpenLedger(context)->timeline.put_behind_marks(stream);
}

bool free_behind_marks(Ledger& ledger, const Block& block) {
  const char* reason = "is freed behind the work of every stream: another stream is busy";
  if (!queue_free(ledger, block, ledger.timeline.seal(), reason)) return false;
  ledger.has_garbage = true;
  see_frees(ledger, ledger.bound() / 16);
  if (ledger.garbage.size() > ledger.bound()) {
    ledger.is_over_bound = true;
    ask_reaper(garbage_chore);
  }
  return true;
}

}  // namespace

Result<std::unique_ptr<Block>> obtain(const Context& context, const Want& want,
                                      const std::function<Result<>()>& allocate) {
  if (want.size != 0) {
    if (auto block = reuse(context, want)) return block;
  }
  make_room(context);
  Result<> allocated = allocate();
  const cuhitch_status is_full = make_status(CUHITCH_DOMAIN_DRIVER, CUDA_ERROR_OUT_OF_MEMORY);
  if (!allocated && allocated.failure().status() == is_full) {
    bool had_any = false;
    const auto empty = [&](const Context& other) {
      had_any = had_any || held_size(other) != 0 || ledger_of(other).releasers != 0;
      static_cast<void>(collect(other, Effort::everything));
    };
    {
      const OpenLedger ledger(context);
      ledger->timeline.mark_frees();
      had_any = ledger->timeline.has_unseen_frees();
    }
    empty(context);
    visit_ledgers(&Ledger::has_garbage, empty);
    if (had_any) allocated = allocate();
  }
  if (!allocated) return std::move(allocated).failure();
  return nullptr;
}

void let_go(std::unique_ptr<Block> block) {
  const Context context = block->context();
  const auto scope = ContextScope::enter_whole(context);
  if (!scope) return static_cast<void>(block->release());
  bool is_leaving_too_much = false;
  bool is_aside_too_much = false;
  {
    const OpenLedger ledger(context);
    const Garbage& garbage = ledger->garbage;
    ledger->has_garbage = true;
    if (const char* reason = why_aside(*ledger, *block)) {
      ledger->timeline.catch_up();
      put_aside(*ledger, std::move(block), reason);
    } else {
      keep_or_free(*ledger, std::move(block));
    }
    if (garbage.size() <= ledger->bound()) return;
    ledger->is_over_bound = true;
    is_leaving_too_much = garbage.leaving_size() > ledger->most();
    is_aside_too_much = garbage.aside_footprint.size() > ledger->most();
  }
  if (is_aside_too_much) release_aside(context);
  if (is_leaving_too_much) {
    wait_for_marks(context);
    advance_garbage(*OpenLedger(context));
  }
  const OpenLedger ledger(context);
  if (ledger->garbage.size() > ledger->bound()) ask_reaper(garbage_chore);
}

// On the queue's own stream the pool can reuse the memory at once. But that stream would have to
// wait for the others, so while they are busy it takes the free only if there is no room elsewhere.
bool let_go(const Block& block, const Queue& queue) {
  const Context& context = queue.context;
  // A graph can free only what a graph allocated.
  if (const Result<bool> capturing = is_capturing(queue.native); !capturing || *capturing) {
    return false;
  }
  const auto follows = [&](const Context& other) {
    return other == context || put_behind_context(queue.native, other);
  };
  if (!follows(block.context()) || !std::ranges::all_of(block.visitors, follows)) return false;
  if (OpenLedger(context)->timeline.is_busy_beside(queue.lane)) {
    use(queue, Work::with_blocks);
    const auto scope = ContextScope::enter_whole(context);
    if (!scope) return false;
    const OpenLedger ledger(context);
    if (!ledger->timeline.catch_up()) return false;
    advance_garbage(*ledger);
    if (ledger->garbage.size() + Footprint::of(block) <= ledger->most()) {
      return free_behind_marks(*ledger, block);
    }
  }
  if (!OpenLedger(context)->timeline.put_behind_marks(queue.native)) return false;
  if (HITCH_RAW(cuMemFreeAsync, block.start, queue.native) != CUDA_SUCCESS) return false;
  use(queue, Work::free);
  return true;
}

void Block::add_visitor(const Context& other) {
  is_exposed = true;
  const OpenLedger locked(context());
  if (std::ranges::find(visitors, other) == visitors.end()) visitors.push_back(other);
}

// The release itself waits for the block's own context. One that has ended runs nothing.
Result<> Block::release() {
  for (const Context& other : visitors) {
    const auto scope = ContextScope::enter_whole(other);
    if (!scope) continue;
    const bool is_marked = OpenLedger(other)->timeline.catch_up();
    if (!is_marked || !wait_for_marks(other)) static_cast<void>(wait_for_queued_work());
  }
  return ContextObject::release();
}

void Block::discard(std::unique_ptr<Object> self) {
  let_go(std::unique_ptr<Block>(static_cast<Block*>(self.release())));
}

bool Block::discard_may_wait() const {
  const auto scope = ContextScope::enter_whole(context());
  if (!scope) return false;
  const OpenLedger ledger(context());
  return ledger->releasers != 0 || ledger->garbage.size() + Footprint::of(*this) > ledger->most();
}

Result<> collect(const Context& context, Effort effort) {
  release_ended_captures();
  const bool is_wait = effort == Effort::quiet_wait || effort == Effort::synchronize;
  const bool is_for_garbage = effort == Effort::finished || effort == Effort::aside;
  if (is_for_garbage && !ledger_of(context).has_garbage) return {};
  const auto scope = ContextScope::enter_whole(context);
  if (!scope) return is_wait ? Result<>(scope.failure()) : Result<>();
  if (is_wait) return wait_and_settle(context, effort);
  if (effort != Effort::finished) release_orphans();
  if (effort == Effort::aside) {
    settle(context);
  } else if (effort == Effort::everything) {
    give_back_everything(context);
  } else if (effort == Effort::finished) {
    advance_garbage(*OpenLedger(context));
  } else {
    free_idle(*OpenLedger(context), effort == Effort::pools);
  }
  return {};
}

std::uint64_t held_size(const Context& context) {
  release_ended_captures();
  return OpenLedger(context)->garbage.size();
}

}  // namespace hitch::device
