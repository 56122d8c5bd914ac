#include "lifetime/timeline.hpp"

#include <algorithm>
#include <utility>

#include "context/context_registry.hpp"
#include "dispatch/calls.hpp"

namespace hitch::device {
namespace {

bool is_reached(const Mark& mark) {
  CUresult code = HITCH_RAW(cuEventQuery, mark.event);
  if (code == CUDA_SUCCESS && mark.follows_a_free) code = HITCH_RAW(cuEventSynchronize, mark.event);
  return code == CUDA_SUCCESS || has_ended_all_work(code);
}

void destroy_event(CUevent event) {
  if (event != nullptr) static_cast<void>(HITCH_RAW(cuEventDestroy, event));
}

bool is_over(const Lane& lane) {
  return lane.users == 0 && lane.marks.empty();
}

}  // namespace

template <class Test>
bool Timeline::any_lane(const Test& test) const {
  return test(default_lane) ||
         std::ranges::any_of(lanes_, [&](const auto& lane) { return test(*lane); });
}

std::shared_ptr<Lane> Timeline::open_lane(CUstream native, bool is_foreign) {
  if (native == CU_STREAM_PER_THREAD) native = nullptr;
  const auto is_same = [&](const auto& lane) { return lane->is_foreign && lane->native == native; };
  auto found = is_foreign ? std::ranges::find_if(lanes_, is_same) : lanes_.end();
  if (found == lanes_.end()) {
    found = lanes_.insert(found, std::make_shared<Lane>());
    (*found)->native = native;
    (*found)->is_foreign = is_foreign;
    (*found)->may_be_captured = is_foreign;
    // For all we know, another library's queue is full.
    (*found)->queued = is_foreign ? UINT32_MAX : 0;
  }
  // The address may be another stream's by now, so no mark of the old one may move.
  if ((*found)->users++ == 0) seal();
  return *found;
}

void Timeline::close_lane(Lane& lane) {
  if (--lane.users != 0) return;
  lane.has_unmarked_work = false;
  advance(lane);
  if (!is_over(lane)) return;
  destroy_event(lane.spare);
  std::erase_if(lanes_, [&](const auto& listed) { return listed.get() == &lane; });
}

bool Timeline::mark(Lane& lane, CUstream stream) {
  const bool is_one_stream = !lane.is_foreign || lane.native != nullptr;
  const bool moves_last =
      is_one_stream && !lane.marks.empty() && lane.marks.back().number > sealed_;
  CUresult code = CUDA_SUCCESS;
  if (!moves_last) {
    if (lane.spare == nullptr) advance(lane);
    if (lane.spare == nullptr)
      code = HITCH_RAW(cuEventCreate, &lane.spare, CU_EVENT_DISABLE_TIMING);
  }
  const bool follows_a_free = lane.has_unmarked_free.exchange(false);
  if (code == CUDA_SUCCESS) {
    code = HITCH_RAW(cuEventRecord, moves_last ? lane.marks.back().event : lane.spare, stream);
  }
  if (has_ended_all_work(code)) {
    finish_tokens(lane, UINT64_MAX);
    return true;
  }
  if (code != CUDA_SUCCESS) return false;
  if (!moves_last) lane.marks.push_back({std::exchange(lane.spare, nullptr)});
  lane.marks.back().number = ++issued_;
  lane.marks.back().queued = lane.queued.load(std::memory_order_relaxed);
  lane.marks.back().follows_a_free |= follows_a_free;
  return true;
}

bool Timeline::catch_up(Lane& lane) {
  if (!lane.has_unmarked_work.load(std::memory_order_relaxed)) return true;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult code = HITCH_RAW(cuStreamIsCapturing, lane.native, &status);
  const bool is_free = code == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE;
  if (!is_free && !has_ended_all_work(code)) return false;
  // Cleared first: work that another thread queues from here on sets it again.
  lane.has_unmarked_work.exchange(false);
  if (mark(lane, lane.native)) return true;
  lane.has_unmarked_work = true;
  return false;
}

bool Timeline::catch_up() {
  bool is_whole = catch_up(default_lane);
  for (const auto& lane : lanes_) is_whole = catch_up(*lane) && is_whole;
  return is_whole;
}

void Timeline::keep(Lane& lane, Token token) {
  if (lane.marks.empty()) return;
  if (tokens_by_array_[{token->address, token->size}]++ == 0) kept_size_ += token->size;
  // Were the mark to move on, a large array would outlast its kernel by those that follow.
  if (token->size != 0) seal();
  lane.tokens.push_back({lane.marks.back().number, std::move(token)});
}

void Timeline::finish_tokens(Lane& lane, std::uint64_t reached) {
  for (; !lane.tokens.empty() && lane.tokens.front().number <= reached; lane.tokens.pop_front()) {
    const Token& token = lane.tokens.front().token;
    const auto entry = tokens_by_array_.find({token->address, token->size});
    if (--entry->second != 0) continue;
    tokens_by_array_.erase(entry);
    kept_size_ -= token->size;
  }
}

void Timeline::keep(Token token) {
  tokens_.push_back({seal(), std::move(token)});
}

bool Timeline::put_behind_marks(CUstream stream) {
  const auto fails = [&](const Mark& mark) {
    return HITCH_RAW(cuStreamWaitEvent, stream, mark.event, 0) != CUDA_SUCCESS;
  };
  return !any_lane([&](const Lane& lane) {
    return lane.is_foreign ? std::ranges::any_of(lane.marks, fails)
                           : !lane.marks.empty() && fails(lane.marks.back());
  });
}

void Timeline::advance(Lane& lane) {
  for (; !lane.marks.empty() && is_reached(lane.marks.front()); lane.marks.pop_front()) {
    finish_tokens(lane, lane.marks.front().number);
    lane.finished.store(lane.marks.front().queued, std::memory_order_relaxed);
    destroy_event(std::exchange(lane.spare, lane.marks.front().event));
  }
}

void Timeline::advance() {
  reached_ = seal();
  const auto look_at = [&](Lane& lane) {
    advance(lane);
    if (!lane.marks.empty()) reached_ = std::min(reached_, lane.marks.front().number - 1);
  };
  look_at(default_lane);
  for (const auto& lane : lanes_) {
    look_at(*lane);
    if (is_over(*lane)) destroy_event(lane->spare);
  }
  std::erase_if(lanes_, [](const auto& lane) { return is_over(*lane); });
  while (!tokens_.empty() && tokens_.front().number <= reached_) tokens_.pop_front();
}

bool Timeline::is_busy_beside(const Lane* own) {
  const auto is_busy = [&](Lane& lane) {
    if (&lane == own) return false;
    advance(lane);
    return lane.has_unmarked_work || !lane.marks.empty();
  };
  return is_busy(default_lane) ||
         std::ranges::any_of(lanes_, [&](const auto& lane) { return is_busy(*lane); });
}

void Timeline::mark_frees() {
  const auto mark_if_awaited = [&](Lane& lane) {
    if (lane.has_unmarked_free) catch_up(lane);
  };
  mark_if_awaited(default_lane);
  for (const auto& lane : lanes_) mark_if_awaited(*lane);
}

bool Timeline::seems_idle() const {
  return !any_lane([&](const Lane& lane) {
    if (&lane == &default_lane || lane.has_unmarked_work) {
      return HITCH_RAW(cuStreamQuery, lane.native) == CUDA_ERROR_NOT_READY;
    }
    return !lane.marks.empty() &&
           HITCH_RAW(cuEventQuery, lane.marks.back().event) == CUDA_ERROR_NOT_READY;
  });
}

bool Timeline::has_tokens() const {
  return !tokens_.empty() || any_lane([](const Lane& lane) { return !lane.tokens.empty(); });
}

bool Timeline::has_unseen_frees() const {
  return any_lane(
      [](const Lane& lane) { return std::ranges::any_of(lane.marks, &Mark::follows_a_free); });
}

void Timeline::destroy_spare_events() {
  destroy_event(std::exchange(default_lane.spare, nullptr));
  for (const auto& lane : lanes_) destroy_event(std::exchange(lane->spare, nullptr));
}

void Timeline::forget() {
  for (const auto& lane : lanes_) lane->tokens.clear();
  lanes_.clear();
  tokens_.clear();
  tokens_by_array_.clear();
  kept_size_ = 0;
  default_lane.marks.clear();
  default_lane.tokens.clear();
  default_lane.spare = nullptr;
}

}  // namespace hitch::device
