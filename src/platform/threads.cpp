#include "platform/threads.hpp"

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace hitch::platform {

void run_in_parallel(unsigned count, const std::function<void(unsigned)>& work) {
  // Not std::jthread, whose stop token gives a DLL an exit handler.
  std::vector<std::thread> threads;
  try {
    for (unsigned number = 1; number < count; ++number) threads.emplace_back(work, number);
  } catch (const std::exception&) {
    // The work is shared out as it goes, so fewer threads will do.
    threads.shrink_to_fit();
  }
  work(0);
  for (std::thread& thread : threads) thread.join();
}

void run_with_helpers(unsigned count, const std::function<void(unsigned)>& work) {
  // Helpers at work hold it shared.
  struct Gate {
    std::shared_mutex mutex;
    std::atomic<bool> is_closed{false};
  };
  const auto gate = std::make_shared<Gate>();
  const auto help = [gate, &work](unsigned number) {
    const std::shared_lock lock(gate->mutex);
    if (!gate->is_closed) work(number);
  };
  try {
    for (unsigned number = 1; number < count; ++number) std::thread(help, number).detach();
  } catch (const std::exception&) {
    std::this_thread::yield();
  }
  work(0);
  gate->is_closed = true;
  const std::scoped_lock lock(gate->mutex);
}

}  // namespace hitch::platform
