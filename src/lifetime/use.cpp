// The verb use, and the tokens that wait for work.
#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "lifetime/lifetime.hpp"
#include "lifetime/reaper.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

namespace hitch::device {
namespace {

// The driver's queue takes about a thousand launches before one blocks.
constexpr std::uint64_t most_behind = 640;
constexpr std::uint64_t launches_per_look = most_behind / 4;

// Only a caller that waits for tokens needs them finished between its calls.
constinit std::atomic<bool> are_tokens_awaited{false};

void finish_tokens_of(const Context& context) {
  const OpenLedger ledger(context);
  ledger->timeline.advance();
  ledger->has_tokens = ledger->timeline.has_tokens();
}

bool finish_all_tokens() {
  return visit_ledgers(&Ledger::has_tokens, finish_tokens_of);
}

constinit Chore token_chore{finish_all_tokens};

void note_tokens(Ledger& ledger) {
  ledger.has_tokens = true;
  if (are_tokens_awaited) ask_reaper(token_chore);
}

// Stands in for a mark that could not be made.
struct Unmarked final : Block {
  using Block::Block;
  Result<> release_native() override { return wait_for_queued_work(); }
  Token token;
};

// Another library's stream may be gone later, and a per-thread one has no name on another thread.
// So work there is marked now or never. Work with tokens is too, since nobody may come by later.
bool mark_now(const Queue& queue, Work work, std::vector<Token>& tokens) {
  const OpenLedger ledger(queue.context);
  Timeline& timeline = ledger->timeline;
  const auto opened = queue.lane == nullptr ? timeline.open_lane(queue.native, true) : nullptr;
  Lane& lane = opened ? *opened : *queue.lane;
  if (work == Work::free) lane.has_unmarked_free = true;
  const bool is_marked = timeline.mark(lane, queue.native);
  if (is_marked && !tokens.empty()) {
    for (Token& token : tokens) timeline.keep(lane, std::move(token));
    note_tokens(*ledger);
  }
  if (opened) timeline.close_lane(lane);
  return is_marked;
}

// Between the two limits, only if the device is running short.
bool keeps_too_much(const Context& context, std::uint64_t own_size) {
  const OpenLedger ledger(context);
  const auto is_over = [&](std::uint64_t limit) {
    return ledger->timeline.kept_size() > own_size + limit;
  };
  if (is_over(ledger->bound())) ledger->timeline.advance();
  std::size_t free_size = 0;
  std::size_t total = 0;
  return is_over(ledger->most()) ||
         (is_over(ledger->bound()) && HITCH_RAW(cuMemGetInfo, &free_size, &total) == CUDA_SUCCESS &&
          is_over(free_size));
}

}  // namespace

void use_anywhere(const Queue& queue, Work work, const Gather& gather) {
  Lane* lane = queue.lane;
  if (lane == nullptr || lane->may_be_captured) {
    if (const Result<bool> capturing = is_capturing(queue.native); capturing && *capturing) {
      Kept kept;
      gather(kept, is_own_capture(queue.native) ? Span::own_graph : Span::foreign_graph);
      return keep_for_capture(queue.context, queue.native, kept);
    }
  }
  if (lane != nullptr) lane->count_work();
  const bool is_foreign = lane == nullptr || lane->is_foreign;
  if (is_foreign && work == Work::without_blocks) {
    // As cheap as the other library's own launch. Until the next wait, less is reused.
    return ledger_of(queue.context).unseen_work.store(1, std::memory_order_release);
  }
  if (!is_foreign && work != Work::with_tokens) {
    if (work == Work::free) lane->has_unmarked_free = true;
    lane->has_unmarked_work = true;
    return;
  }
  Kept kept;
  if (work == Work::with_tokens) gather(kept, Span::until_done);
  std::uint64_t own_size = 0;
  for (const Token& token : kept.tokens) own_size += token->size;
  const RelaxedCapture relaxed;
  if (!mark_now(queue, work, kept.tokens) ||
      (own_size != 0 && keeps_too_much(queue.context, own_size))) {
    static_cast<void>(HITCH_RAW(cuStreamSynchronize, queue.native));
    OpenLedger(queue.context)->timeline.advance();
  }
}

bool Queue::has_room() const {
  if (lane == nullptr || ledger_of(context).releasers != 0) return false;
  const std::uint64_t queued = lane->queued.load(std::memory_order_relaxed);
  const auto fits = [&] { return queued - lane->finished < most_behind; };
  if (queued - lane->looked_at.load(std::memory_order_relaxed) < launches_per_look && fits()) {
    return true;
  }
  // Recorded work takes no room, and a mark in it would never be reached.
  if (const Result<bool> capturing = is_capturing(native); !capturing || *capturing) return true;
  const RelaxedCapture relaxed;
  const OpenLedger ledger(context);
  if (lane->marks.empty() || queued - lane->looked_at >= launches_per_look) {
    lane->looked_at = queued;
    ledger->timeline.seal();
    ledger->timeline.mark(*lane, native);
  }
  ledger->timeline.advance(*lane);
  return fits();
}

void let_go(const Context& context, Token token) {
  const auto scope = ContextScope::enter_whole(context);
  if (!scope) return;
  {
    const OpenLedger ledger(context);
    if (ledger->unseen_work == 0 && ledger->timeline.catch_up()) {
      ledger->timeline.keep(std::move(token));
      return note_tokens(*ledger);
    }
  }
  auto unmarked = std::make_unique<Unmarked>(context);
  unmarked->capacity = token->size;
  unmarked->token = std::move(token);
  let_go(std::move(unmarked));
}

}  // namespace hitch::device

cuhitch_status cuhitch_collect(uint64_t keeper, uint64_t* tokens, uint64_t capacity,
                               uint64_t* count) {
  namespace device = hitch::device;
  return hitch::guard_release([&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(count, "count"));
    HITCH_TRY(hitch::require(tokens, "tokens"));
    if (device::driver_state != device::DriverState::ready) return {};
    device::release_ended_captures();
    device::finish_all_tokens();
    *count = device::take_finished_tokens(keeper, {tokens, capacity});
    return {};
  });
}

cuhitch_status cuhitch_wait_for_tokens(uint64_t keeper, uint32_t milliseconds, int32_t* done) {
  namespace device = hitch::device;
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(done, "done"));
    HITCH_TRY(device::initialise());
    if (!device::are_tokens_awaited.exchange(true)) device::ask_reaper(device::token_chore);
    *done =
        device::wait_for_finished_token(keeper, std::chrono::milliseconds(milliseconds)) ? 1 : 0;
    return {};
  });
}
