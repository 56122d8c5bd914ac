#include "lifetime/reaper.hpp"

#include <exception>

#include "context/driver.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"
#include "status/guard.hpp"

namespace hitch::device {
namespace {

constexpr std::chrono::milliseconds period{1};
constexpr int rounds_of_patience = 100;

// No lock, which a fork could leave held.
constinit std::atomic<Chore*> chores{nullptr};
constinit std::atomic<bool> is_running{false};
constinit std::atomic<bool> is_in_round{false};
constinit std::atomic<bool> is_stopped{false};

// A round may be waiting for a kernel that never ends, so exit waits for it only so long.
void stop_reaper() {
  is_stopped = true;
  for (int turn = 0; turn < 1000 && is_in_round && driver_state == DriverState::ready; ++turn) {
    std::this_thread::sleep_for(period);
  }
}

bool is_any_due() {
  for (const Chore* chore = chores; chore != nullptr; chore = chore->next) {
    if (chore->is_due) return true;
  }
  return false;
}

void run_due_chores() {
  is_in_round = true;
  for (Chore* chore = chores; chore != nullptr && !is_stopped; chore = chore->next) {
    if (!chore->is_due.exchange(false)) continue;
    guard_release([&] {
      if (chore->run()) chore->is_due = true;
      return Result<>();
    });
  }
  is_in_round = false;
}

void reap() {
  platform::name_this_thread("cuhitch-reaper");
  do {
    for (int idle = 0; idle < rounds_of_patience; idle = is_any_due() ? 0 : idle + 1) {
      std::this_thread::sleep_for(period);
      if (is_stopped || driver_state != DriverState::ready) return;
      run_due_chores();
    }
    is_running = false;
  } while (is_any_due() && !is_running.exchange(true));
}

}  // namespace

void ask_reaper(Chore& chore) noexcept {
  if (driver_state != DriverState::ready) return;
  if (!chore.is_listed && !chore.is_listed.exchange(true)) {
    chore.next = chores;
    while (!chores.compare_exchange_weak(chore.next, &chore)) {
    }
    // Registered after the driver's own handlers, so it runs before them.
    if (chore.next == nullptr) platform::at_exit(stop_reaper);
  }
  chore.is_due = true;
  if (is_running || is_running.exchange(true)) return;
  try {
    std::thread(reap).detach();
  } catch (const std::exception&) {
    // The next to ask tries again.
    is_running = false;
  }
}

}  // namespace hitch::device
