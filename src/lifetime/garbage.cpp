#include "lifetime/garbage.hpp"

#include <algorithm>

#include "context/context_registry.hpp"
#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "lifetime/capture.hpp"
#include "lifetime/ledger.hpp"
#include "lifetime/orphans.hpp"
#include "status/codes.hpp"

namespace hitch::device {
namespace {

constexpr std::size_t most_objects = 1024;

// The memory that may be kept for reuse, and again that which may wait for a harmless moment.
std::uint64_t usual_limit(const Ledger& ledger) {
  return std::min(ledger.garbage.device_size / 64, std::uint64_t{1} << 30U);
}

// Beyond this, other libraries could go short, which is worse than a wait.
std::uint64_t hard_limit(const Ledger& ledger) {
  return ledger.garbage.device_size / 8;
}

void note_garbage(Ledger& ledger) {
  ledger.has_garbage = true;
  if (ledger.garbage.device_size != 0) return;
  std::size_t size = 0;
  static_cast<void>(HITCH_RAW(cuDeviceTotalMem, &size, ledger.life.device));
  ledger.garbage.device_size = size;
}

void put_aside(Garbage& garbage, std::unique_ptr<Object> object, std::uint64_t size) {
  garbage.unsettled.push_back(std::move(object));
  garbage.unsettled_size += size;
}

bool queue_free(Ledger& ledger, const HeldMemory& held) {
  Garbage& garbage = ledger.garbage;
  if (!has_pools(ledger.life.device)) return false;
  if (garbage.free_stream == nullptr &&
      HITCH_RAW(cuStreamCreate, &garbage.free_stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) {
    return false;
  }
  if (!ledger.timeline.has_reached(held.number) && held.number > garbage.free_stream_number) {
    if (!ledger.timeline.put_behind_marks(garbage.free_stream)) return false;
    garbage.free_stream_number = held.number;
  }
  return HITCH_RAW(cuMemFreeAsync, held.buffer->extent.device_address, garbage.free_stream) ==
         CUDA_SUCCESS;
}

// This free takes cuMemAlloc's memory too, and neither waits nor stalls anyone.
void free_in_order(Ledger& ledger, HeldMemory held) {
  if (!queue_free(ledger, held))
    return put_aside(ledger.garbage, std::move(held.buffer), held.size);
  ledger.garbage.unmarked_size += held.size;
  ledger.garbage.leaving_size += held.size;
}

void free_oldest_idle(Ledger& ledger) {
  Garbage& garbage = ledger.garbage;
  garbage.reusable_size -= garbage.idle.front().size;
  free_in_order(ledger, std::move(garbage.idle.front()));
  garbage.idle.pop_front();
}

// The driver gives freed memory back only when the host has waited for the free. That takes time,
// and empties pools, so it is done for `least` bytes or more.
void see_frees(Ledger& ledger, std::uint64_t least) {
  Garbage& garbage = ledger.garbage;
  const bool is_behind_work = !ledger.timeline.has_reached(garbage.free_stream_number);
  if (garbage.unmarked_size > least) {
    LeavingMemory leaving{nullptr, std::exchange(garbage.unmarked_size, 0)};
    if (HITCH_RAW(cuEventCreate, &leaving.event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
      static_cast<void>(HITCH_RAW(cuEventRecord, leaving.event, garbage.free_stream));
    }
    garbage.leaving.push_back(leaving);
  }
  for (; !garbage.leaving.empty(); garbage.leaving.pop_front()) {
    const auto [event, size] = garbage.leaving.front();
    if (event != nullptr) {
      if (is_behind_work && HITCH_RAW(cuEventQuery, event) == CUDA_ERROR_NOT_READY) return;
      static_cast<void>(HITCH_RAW(cuEventSynchronize, event));
      static_cast<void>(HITCH_RAW(cuEventDestroy, event));
    }
    garbage.leaving_size -= size;
  }
}

void keep_idle(Ledger& ledger, HeldMemory held) {
  if (held.buffer->backing == Backing::pool) {
    ledger.garbage.reusable_size -= held.size;
    return free_in_order(ledger, std::move(held));
  }
  ledger.garbage.idle.push_back(std::move(held));
  if (ledger.garbage.idle.size() > most_objects) free_oldest_idle(ledger);
}

void advance_garbage(Ledger& ledger) {
  auto& busy = ledger.garbage.busy;
  ledger.timeline.advance();
  for (; !busy.empty() && ledger.timeline.has_reached(busy.front().number); busy.pop_front()) {
    keep_idle(ledger, std::move(busy.front()));
  }
  see_frees(ledger, usual_limit(ledger) / 16);
}

// A block may be an eighth too large. The latest is the likeliest to fit.
std::unique_ptr<Buffer> take_idle(Garbage& garbage, std::uint64_t size) {
  const auto fits = [&](const HeldMemory& held) { return held.size - size <= (size / 8) + 256; };
  const auto found =
      std::find_if(garbage.idle.rbegin(), garbage.idle.rend(),
                   [&](const auto& held) { return held.size >= size && fits(held); });
  if (found == garbage.idle.rend()) return nullptr;
  std::unique_ptr<Buffer> buffer = std::move(found->buffer);
  garbage.reusable_size -= found->size;
  garbage.idle.erase(std::next(found).base());
  return buffer;
}

// Runs `work` on the locked ledger, unless the context cannot be entered.
template <class Work>
bool with_ledger(const Context& context, const Work& work) {
  const auto scope = ContextScope::enter_whole(context);
  if (!scope) return false;
  const RelaxedCapture relaxed;
  work(*OpenLedger(context));
  return true;
}

// Waits for the work that cuhitch has marked, which stalls nobody. A stream does the waiting, since
// another thread may reuse an event at any time.
void wait_for_marks(const Context& context) {
  const auto scope = ContextScope::enter_whole(context);
  const RelaxedCapture relaxed;
  CUstream stream = nullptr;
  if (!scope || HITCH_RAW(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) return;
  OpenLedger(context)->timeline.put_behind_marks(stream);
  static_cast<void>(HITCH_RAW(cuStreamSynchronize, stream));
  static_cast<void>(HITCH_RAW(cuStreamDestroy, stream));
}

// Before a wait, so that the tokens of the work that it covers can be collected right after it.
void mark_for_tokens(const Context& context) {
  if (!context.record->ledger->has_tokens) return;
  with_ledger(context, [](Ledger& ledger) { ledger.timeline.mark_what_is_awaited(); });
}

void free_all_in_order(Ledger& ledger) {
  advance_garbage(ledger);
  while (!ledger.garbage.idle.empty()) free_oldest_idle(ledger);
  see_frees(ledger, 0);
}

}  // namespace

void discard_memory(std::unique_ptr<Buffer> buffer) {
  const Context context = buffer->context();
  const std::uint64_t size = buffer->capacity;
  bool is_too_much = false;
  bool must_settle = false;
  with_ledger(context, [&](Ledger& ledger) {
    const bool was_queued = buffer->was_queued.load(std::memory_order_relaxed);
    if (was_queued && !ledger.timeline.catch_up()) return;
    note_garbage(ledger);
    Garbage& garbage = ledger.garbage;
    HeldMemory held{std::move(buffer), size, was_queued ? ledger.timeline.seal() : 0};
    const std::uint64_t limit = usual_limit(ledger);
    const auto has_room = [&] { return garbage.reusable_size + size <= limit; };
    if (!has_room() || held.buffer->backing == Backing::pool) advance_garbage(ledger);
    while (size <= limit && !has_room() && !garbage.idle.empty()) free_oldest_idle(ledger);
    if (!has_room()) {
      free_in_order(ledger, std::move(held));
    } else {
      garbage.reusable_size += size;
      if (ledger.timeline.has_reached(held.number)) {
        keep_idle(ledger, std::move(held));
      } else {
        garbage.busy.push_back(std::move(held));
      }
    }
    see_frees(ledger, limit / 16);
    is_too_much = garbage.leaving_size > hard_limit(ledger);
    must_settle = garbage.unsettled_size > hard_limit(ledger);
  });
  if (buffer) discard_at_next_wait(context, std::move(buffer), size);
  if (must_settle) settle_garbage(context);
  if (!is_too_much) return;
  wait_for_marks(context);
  with_ledger(context, advance_garbage);
}

void discard_at_next_wait(const Context& context, std::unique_ptr<Object> object,
                          std::uint64_t size) {
  bool is_too_much = false;
  with_ledger(context, [&](Ledger& ledger) {
    note_garbage(ledger);
    put_aside(ledger.garbage, std::move(object), size);
    is_too_much = ledger.garbage.unsettled_size > hard_limit(ledger);
  });
  if (object) static_cast<void>(object->release());
  if (is_too_much) settle_garbage(context);
}

void finish_after_work(const Context& context, Token token) {
  struct Unmarked final : ContextObject {
    using ContextObject::ContextObject;
    Result<> release_native() override { return wait_for_queued_work(); }
    Token token;
  };
  with_ledger(context, [&](Ledger& ledger) {
    ledger.has_tokens = true;
    if (ledger.timeline.catch_up()) return ledger.timeline.keep(std::move(token));
    auto unmarked = std::make_unique<Unmarked>(context);
    unmarked->token = std::move(token);
    note_garbage(ledger);
    put_aside(ledger.garbage, std::move(unmarked), 0);
  });
}

std::unique_ptr<Buffer> reuse_memory(const Context& context, std::uint64_t size) {
  {
    const OpenLedger ledger(context);
    auto buffer = take_idle(ledger->garbage, size);
    if (buffer || ledger->garbage.busy.empty()) return buffer;
  }
  std::unique_ptr<Buffer> buffer;
  with_ledger(context, [&](Ledger& ledger) {
    advance_garbage(ledger);
    buffer = take_idle(ledger.garbage, size);
  });
  return buffer;
}

void limit_garbage(const Context& context) {
  release_ended_captures();
  if (!context.record->ledger->has_garbage) return;
  bool must_settle = false;
  with_ledger(context, [&](Ledger& ledger) {
    const Garbage& garbage = ledger.garbage;
    if (!garbage.busy.empty() || !garbage.leaving.empty()) advance_garbage(ledger);
    must_settle =
        garbage.unsettled_size > usual_limit(ledger) || garbage.unsettled.size() > most_objects;
  });
  if (must_settle) settle_garbage(context);
}

void tidy_garbage(const Context& context) {
  release_ended_captures();
  if (context.record->ledger->has_garbage) with_ledger(context, advance_garbage);
}

void observe_frees(const Context& context) {
  with_ledger(context, [](Ledger& ledger) {
    ledger.timeline.mark_what_is_awaited();
    advance_garbage(ledger);
    see_frees(ledger, 0);
  });
}

void give_back_idle_memory(const Context& context) {
  release_ended_captures();
  if (context.record->ledger->has_garbage) with_ledger(context, free_all_in_order);
}

void settle_garbage(const Context& context) {
  release_ended_captures();
  if (!context.record->ledger->has_garbage) return;
  // Releasing one object may make garbage of another.
  for (bool has_more = true; has_more;) {
    std::vector<std::unique_ptr<Object>> unsettled;
    with_ledger(context, [&](Ledger& ledger) {
      unsettled.swap(ledger.garbage.unsettled);
      ledger.garbage.unsettled_size = 0;
    });
    has_more = !unsettled.empty();
    for (const auto& object : unsettled) static_cast<void>(object->release());
  }
}

Result<> synchronize(const Context& context, CUstream stream) {
  mark_for_tokens(context);
  HITCH_TRY(HITCH_DRIVER(cuStreamSynchronize, stream));
  tidy_garbage(context);
  return {};
}

Result<> synchronize(const Context& context) {
  HITCH_LET(scope, ContextScope::enter_whole(context));
  mark_for_tokens(context);
  HITCH_TRY(HITCH_DRIVER(cuCtxSynchronize));
  settle_garbage(context);
  tidy_garbage(context);
  release_orphans();
  return {};
}

bool give_back_garbage(const Context& context) {
  const bool had_any = garbage_size(context) != 0;
  settle_garbage(context);
  bool must_wait = false;
  with_ledger(context, [&](Ledger& ledger) {
    ledger.timeline.mark_what_is_awaited();
    must_wait = !ledger.garbage.busy.empty() || ledger.garbage.leaving_size != 0 ||
                ledger.timeline.has_unseen_frees();
  });
  if (must_wait) wait_for_marks(context);
  with_ledger(context, [](Ledger& ledger) {
    free_all_in_order(ledger);
    ledger.timeline.destroy_spare_events();
    if (ledger.garbage.leaving_size == 0 && ledger.garbage.free_stream != nullptr) {
      static_cast<void>(HITCH_RAW(cuStreamDestroy, std::exchange(ledger.garbage.free_stream, {})));
    }
  });
  settle_garbage(context);
  return had_any || must_wait;
}

std::uint64_t garbage_size(const Context& context) {
  release_ended_captures();
  const OpenLedger ledger(context);
  const Garbage& garbage = ledger->garbage;
  return garbage.reusable_size + garbage.leaving_size + garbage.unsettled_size;
}

Result<> allocate_with_retry(const Context& context, const std::function<Result<>()>& allocate) {
  const RelaxedCapture relaxed;
  Result<> allocated = allocate();
  const cuhitch_status is_full = make_status(CUHITCH_DOMAIN_DRIVER, CUDA_ERROR_OUT_OF_MEMORY);
  if (allocated || allocated.failure().status() != is_full) return allocated;
  bool had_any = give_back_garbage(context);
  visit_ledgers(&Ledger::has_garbage, [&](const Context& other) {
    if (other != context) had_any = give_back_garbage(other) || had_any;
  });
  return had_any ? allocate() : allocated;
}

}  // namespace hitch::device
