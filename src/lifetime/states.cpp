#include "lifetime/states.hpp"

#include <algorithm>

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "status/log.hpp"

namespace hitch::device {
namespace {

void free_in_order(Ledger& ledger, HeldBlock held, const char* reason) {
  if (queue_free(ledger, *held.block, held.number, reason)) return;
  put_aside(ledger, std::move(held.block), "is set aside: it cannot be freed in order");
}

void free_oldest_idle(Ledger& ledger, const char* reason) {
  Garbage& garbage = ledger.garbage;
  garbage.reusable.remove(*garbage.idle.front().block);
  free_in_order(ledger, std::move(garbage.idle.front()), reason);
  garbage.idle.pop_front();
}

void keep_idle(Ledger& ledger, HeldBlock held) {
  log_block(*held.block, "is held for reuse");
  ledger.garbage.idle.push_back(std::move(held));
  if (ledger.garbage.idle.size() > most_blocks) {
    free_oldest_idle(ledger, "is freed: too many blocks are held");
  }
}

}  // namespace

void log_block(const Block& block, const char* what) {
  if (!is_logging(CUHITCH_LOG_MEMORY)) return;
  const std::string place = block.start != 0 ? concat(" at ", TextPart::hex(block.start)) : "";
  log_line(concat(block.backing == Backing::other ? "code of " : "a block of ", block.capacity,
                  " bytes", place, " on device ", block.context().device, " ", what));
}

// This free takes cuMemAlloc's memory too, and neither waits nor stalls anyone.
bool queue_free(Ledger& ledger, const Block& block, std::uint64_t number, const char* reason) {
  Garbage& garbage = ledger.garbage;
  if (!has_pools(ledger.life.device)) return false;
  if (garbage.free_stream == nullptr &&
      HITCH_RAW(cuStreamCreate, &garbage.free_stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) {
    return false;
  }
  if (!ledger.timeline.has_reached(number) && number > garbage.free_stream_number) {
    if (!ledger.timeline.put_behind_marks(garbage.free_stream)) return false;
    garbage.free_stream_number = number;
  }
  if (HITCH_RAW(cuMemFreeAsync, block.start, garbage.free_stream) != CUDA_SUCCESS) return false;
  log_block(block, reason);
  garbage.unmarked.add(block);
  return true;
}

void keep_or_free(Ledger& ledger, std::unique_ptr<Block> block) {
  Garbage& garbage = ledger.garbage;
  const bool was_queued = block->was_queued.load(std::memory_order_relaxed);
  HeldBlock held{std::move(block), was_queued ? ledger.timeline.seal() : 0};
  const std::uint64_t bound = ledger.bound();
  const auto has_room = [&] {
    return garbage.reusable.size() + garbage.reusable.cost(*held.block) <= bound;
  };
  if (!has_room()) advance_garbage(ledger);
  while (!has_room() && Footprint::of(*held.block) <= bound && !garbage.idle.empty()) {
    free_oldest_idle(ledger, "is freed: a later block takes its place within the bound");
  }
  if (!has_room()) {
    free_in_order(ledger, std::move(held), "is freed behind its work: it would pass the bound");
  } else if (garbage.reusable.add(*held.block); ledger.timeline.has_reached(held.number)) {
    keep_idle(ledger, std::move(held));
  } else {
    log_block(*held.block, "is held until the queued work is done");
    garbage.busy.push_back(std::move(held));
  }
  see_frees(ledger, bound / 16);
}

void put_aside(Ledger& ledger, std::unique_ptr<Block> block, const char* reason) {
  log_block(*block, reason);
  ledger.garbage.aside_footprint.add(*block);
  ledger.garbage.aside.push_back(std::move(block));
  ledger.garbage.aside_number = ledger.timeline.seal();
}

// A block may be an eighth too large. The latest is the likeliest to fit.
std::unique_ptr<Block> take_idle(Garbage& garbage, std::uint64_t size, CUmemoryPool pool) {
  const auto found = std::find_if(garbage.idle.rbegin(), garbage.idle.rend(), [&](auto& held) {
    const std::uint64_t capacity = held.block->capacity;
    return capacity >= size && capacity - size <= (size / 8) + 256 && held.block->pool == pool;
  });
  if (found == garbage.idle.rend()) return nullptr;
  std::unique_ptr<Block> block = std::move(found->block);
  garbage.idle.erase(std::next(found).base());
  garbage.reusable.remove(*block);
  block->was_queued.store(false, std::memory_order_relaxed);
  log_block(*block, "is reused: no work needs it");
  return block;
}

void advance_garbage(Ledger& ledger) {
  auto& busy = ledger.garbage.busy;
  ledger.timeline.advance();
  for (; !busy.empty() && ledger.timeline.has_reached(busy.front().number); busy.pop_front()) {
    keep_idle(ledger, std::move(busy.front()));
  }
  see_frees(ledger, ledger.bound() / 16);
}

void see_frees(Ledger& ledger, std::uint64_t least) {
  Garbage& garbage = ledger.garbage;
  const bool is_behind_work = !ledger.timeline.has_reached(garbage.free_stream_number);
  if (garbage.unmarked.size() > least) {
    LeavingMemory leaving{nullptr, std::exchange(garbage.unmarked, {}).size()};
    if (HITCH_RAW(cuEventCreate, &leaving.event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
      static_cast<void>(HITCH_RAW(cuEventRecord, leaving.event, garbage.free_stream));
    }
    garbage.leaving.push_back(leaving);
    garbage.marked_size += leaving.size;
  }
  for (; !garbage.leaving.empty(); garbage.leaving.pop_front()) {
    const auto [event, size] = garbage.leaving.front();
    if (event != nullptr) {
      if (is_behind_work && HITCH_RAW(cuEventQuery, event) == CUDA_ERROR_NOT_READY) return;
      static_cast<void>(HITCH_RAW(cuEventSynchronize, event));
      static_cast<void>(HITCH_RAW(cuEventDestroy, event));
    }
    garbage.marked_size -= size;
  }
}

void free_idle(Ledger& ledger, bool is_for_pools_alone) {
  auto& idle = ledger.garbage.idle;
  ledger.timeline.mark_frees();
  advance_garbage(ledger);
  const auto goes = [&](const HeldBlock& held) { return !is_for_pools_alone || held.block->pool; };
  for (auto count = std::stable_partition(idle.begin(), idle.end(), goes) - idle.begin();
       count-- > 0;) {
    free_oldest_idle(ledger, "is freed: the program asked about memory, or for it");
  }
  see_frees(ledger, 0);
}

void free_idle_to_bound(Ledger& ledger) {
  const Garbage& garbage = ledger.garbage;
  while (!garbage.idle.empty() && garbage.size() - garbage.leaving_size() > ledger.bound()) {
    free_oldest_idle(ledger, "is freed: what is held passes the bound");
  }
}

}  // namespace hitch::device
