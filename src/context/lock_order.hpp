// The locks around devices, and the order in which a thread may take them, which a debug build
// and one with sanitizers check. docs/concurrency.md gives the reasons.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#ifndef HITCH_CHECKS_LOCKS
#define HITCH_CHECKS_LOCKS 0
#endif

namespace hitch::device {

enum class LockRank : std::uint8_t { registry, staging, graph, pools, captures, ledger, tokens };

class OrderedMutex {
 public:
  explicit OrderedMutex(LockRank rank) : bit_(1U << static_cast<unsigned>(rank)) {}

  void lock() {
    check_only_before(bit_);
    mutex_.lock();
    toggle();
  }
  bool try_lock() {
    if (!mutex_.try_lock()) return false;
    toggle();
    return true;
  }
  void unlock() {
    toggle();
    mutex_.unlock();
  }

  // Taking a hold may wait for a reset, and that for threads which need the later locks.
  static void check_hold() { check_only_before(1U << static_cast<unsigned>(LockRank::graph)); }

 private:
  static void check_only_before(unsigned bit) {
    if (HITCH_CHECKS_LOCKS == 0 || held_by_thread < bit) return;
    std::fputs("cuhitch: a lock is taken out of order\n", stderr);
    std::abort();
  }
  void toggle() const {
    if (HITCH_CHECKS_LOCKS != 0) held_by_thread ^= bit_;
  }

  static inline constinit thread_local unsigned held_by_thread = 0;
  std::mutex mutex_;
  unsigned bit_;
};

}  // namespace hitch::device
