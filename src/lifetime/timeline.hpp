// How far the streams of one context have got, as told by events. No call waits for a whole context
// harmlessly, but events on the streams that were used do. All but the atomics needs the ledger's
// lock, and the context current.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "lifetime/tokens.hpp"

namespace hitch::device {

// An event behind some work. Numbers rise through all the lanes of a timeline.
struct Mark {
  CUevent event = nullptr;
  std::uint64_t number = 0;
  // The driver gives freed memory back only when the host has waited for the free.
  bool follows_a_free = false;
  // The lane's count of work when it was made.
  std::uint64_t queued = 0;
};

// A token that is kept until a mark of this number or a later one is reached.
struct WaitingToken {
  std::uint64_t number;
  Token token;
};

// What is known of one stream. Its marks count as reached in order, so streams may share one.
struct Lane {
  // Work on a stream that cuhitch can reach at any time is marked only when that is needed.
  std::atomic<bool> has_unmarked_work{false};
  std::atomic<bool> has_unmarked_free{false};
  // Once set it stays so. Until then a launch need not ask whether it is being recorded.
  std::atomic<bool> may_be_captured{false};
  // Counts of work: all of it, that which is known to be done, and that at the last look. A count
  // that is lost in a race does no harm.
  std::atomic<std::uint64_t> queued{0};
  std::atomic<std::uint64_t> finished{0};
  std::atomic<std::uint64_t> looked_at{0};
  CUstream native = nullptr;
  bool is_foreign = false;
  // The handles that it stands for.
  int users = 0;
  std::deque<Mark> marks;
  std::deque<WaitingToken> tokens;
  CUevent spare = nullptr;

  void count_work() {
    queued.store(queued.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

class Timeline {
 public:
  Lane default_lane;

  // Handles of one foreign stream share a lane, and so do all the streams whose name differs from
  // thread to thread.
  std::shared_ptr<Lane> open_lane(CUstream native, bool is_foreign);
  void close_lane(Lane& lane);

  // Marks the work that is now queued on the stream. False if the driver refuses.
  bool mark(Lane& lane, CUstream stream);
  // Marks the lane's unmarked work. That cannot be done during a capture.
  bool catch_up(Lane& lane);
  bool catch_up();

  // Keeps the token until the lane's latest mark is reached.
  void keep(Lane& lane, Token token);
  // The same for the marks of all lanes.
  void keep(Token token);

  // A number that is reached once all the marks so far are.
  std::uint64_t seal() { return sealed_ = issued_; }
  [[nodiscard]] bool has_reached(std::uint64_t number) const { return number <= reached_; }
  // Makes later work on the stream wait for all the marks so far.
  bool put_behind_marks(CUstream stream);

  // Asks how far the streams have got, and lets tokens go.
  void advance();
  void advance(Lane& lane);
  // Whether any lane but this one, which may be null, is not known to be done.
  bool is_busy_beside(const Lane* own);
  // Marks the frees.
  void mark_frees();

  // Asking spoils a capture, as the wait for the whole context that follows would.
  [[nodiscard]] bool seems_idle() const;
  [[nodiscard]] bool has_tokens() const;
  [[nodiscard]] bool has_unseen_frees() const;
  // The memory that the lanes' tokens stand for, each array counted once.
  [[nodiscard]] std::uint64_t kept_size() const { return kept_size_; }

  void destroy_spare_events();
  // For a context that has ended, and its events with it.
  void forget();

 private:
  template <class Test>
  [[nodiscard]] bool any_lane(const Test& test) const;

  void finish_tokens(Lane& lane, std::uint64_t reached);

  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> tokens_by_array_;
  std::uint64_t kept_size_ = 0;
  std::vector<std::shared_ptr<Lane>> lanes_;
  std::deque<WaitingToken> tokens_;
  std::uint64_t issued_ = 0;
  // Something waits for the marks up to here, so they stay where they are. A later one may move on.
  std::uint64_t sealed_ = 0;
  std::uint64_t reached_ = 0;
};

}  // namespace hitch::device
