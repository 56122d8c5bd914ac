// NVRTC crashes if its static objects are destroyed under a compile, and a child forked during one
// inherits locks that nobody will release. Counters stand in for a mutex here, since a forked child
// can simply reset them.
#include "compiler/compile_thread.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "loader/libraries.hpp"
#include "platform/guest.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"

namespace hitch::compiler {
namespace {

using std::chrono::microseconds;

// NVRTC recurses as deeply as the source nests. Only the pages that it touches cost memory; the
// smaller sizes are for a process whose address space is limited.
constexpr auto stack_sizes = std::to_array<std::size_t>({512 << 20, 64 << 20, 16 << 20});
constexpr microseconds pause{200};

constinit std::atomic<int> running{0};
constinit std::atomic<int> forking{0};
constinit std::atomic<bool> is_exiting{false};
constinit std::atomic<bool> watches_forks{false};
constinit std::atomic<int> guests_at_last_handler{-1};
// A signal handler may exit or fork on a compiling thread, which must not wait for itself.
constinit thread_local int running_here = 0;

void wait_for_compiles() {
  while (running > running_here) std::this_thread::sleep_for(pause);
}

void before_exit() {
  is_exiting = true;
  wait_for_compiles();
}

void watch_forks() {
  if (watches_forks) return;
  // Two threads may both get here; running the handlers twice does no harm.
  platform::at_fork(
      [] {
        ++forking;
        wait_for_compiles();
      },
      [] { --forking; },
      [] {
        forking = 0;
        running = running_here;
      });
  watches_forks = true;
}

class Admission {
 public:
  Admission() {
    for (++running; forking != 0; ++running) {
      --running;
      std::this_thread::sleep_for(pause);
    }
    running_here = 1;
  }
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission() {
    running_here = 0;
    --running;
  }
};

}  // namespace

Result<> check_not_exiting() {
  // Exit handlers run last first, so this one must follow those that a library registered as it was
  // loaded. The very first keeps a compile from starting when exit() came during that load.
  if (const int guests = platform::guest_count(); guests_at_last_handler != guests) {
    platform::at_exit(before_exit);
    guests_at_last_handler = guests;
  }
  if (!is_exiting && !loader::is_nvrtc_shut_down()) return {};
  return fail(CUHITCH_ERROR_EXITING,
              "the process is exiting and NVRTC has shut down; compile before calling exit()");
}

Result<> run_on_compile_thread(const std::function<void()>& work) {
  watch_forks();
  Result<> outcome;
  const auto admit_and_work = [&] {
    const Admission admission;
    outcome = check_not_exiting();
    if (!outcome) return;
    platform::shield_process();
    work();
  };
  std::error_code error;
  for (const std::size_t size : stack_sizes) {
    // NVRTC aborts if the stack leaves it too little for its heap.
    if (size != stack_sizes.back() && !platform::has_room_for(size * 8)) continue;
    error = platform::run_with_stack(size, admit_and_work);
    if (!error) return outcome;
  }
  return fail(CUHITCH_ERROR_OUT_OF_HOST_MEMORY,
              "cannot start a thread for NVRTC: ", error.message(),
              "; raise the process's limits on threads and address space");
}

}  // namespace hitch::compiler
