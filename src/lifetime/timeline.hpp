// How far the streams of one context have got, as told by events. No call waits for a whole context
// harmlessly, but events on the streams that were used do. All but the atomics needs the ledger's
// lock, and the context current.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <deque>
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
  CUstream native = nullptr;
  bool is_foreign = false;
  // The handles that it stands for.
  int users = 0;
  std::deque<Mark> marks;
  std::deque<WaitingToken> tokens;
  CUevent spare = nullptr;
};

class Timeline {
 public:
  Lane default_lane;

  // Handles of one foreign stream share a lane. Null stands for all the streams that differ from
  // thread to thread.
  std::shared_ptr<Lane> open_lane(CUstream native, bool is_foreign);
  void close_lane(Lane& lane);

  // Marks the work that is now queued on the stream. False if the driver refuses.
  bool mark(Lane& lane, CUstream stream);
  // Marks the lane's unmarked work. That cannot be done during a capture.
  bool catch_up(Lane& lane);
  bool catch_up();

  // Keeps the token until the lane's latest mark is reached or, if it has unmarked work, its next.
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
  // Marks the work that tokens wait for, and the frees.
  void mark_what_is_awaited();

  // Asking spoils a capture, as the wait for the whole context that follows would.
  [[nodiscard]] bool seems_idle() const;
  [[nodiscard]] bool has_tokens() const;
  [[nodiscard]] bool has_unseen_frees() const;

  void destroy_spare_events();
  // For a context that has ended, and its events with it.
  void forget();

 private:
  template <class Test>
  [[nodiscard]] bool any_lane(const Test& test) const;

  std::vector<std::shared_ptr<Lane>> lanes_;
  std::deque<WaitingToken> tokens_;
  std::uint64_t issued_ = 0;
  // Something waits for the marks up to here, so they stay where they are. A later one may move on.
  std::uint64_t sealed_ = 0;
  std::uint64_t reached_ = 0;
};

}  // namespace hitch::device
