#include "platform/threads.hpp"

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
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
  // Not std::shared_mutex: mingw-w64's can fail when several threads are the first to use it.
  struct Gate {
    std::mutex mutex;
    std::condition_variable left;
    unsigned at_work = 0;
    bool is_closed = false;
  };
  const auto gate = std::make_shared<Gate>();
  const auto help = [gate, &work](unsigned number) {
    std::unique_lock lock(gate->mutex);
    if (gate->is_closed) return;
    ++gate->at_work;
    lock.unlock();
    work(number);
    lock.lock();
    --gate->at_work;
    gate->left.notify_one();
  };
  try {
    for (unsigned number = 1; number < count; ++number) std::thread(help, number).detach();
  } catch (const std::exception&) {
    std::this_thread::yield();
  }
  work(0);
  std::unique_lock lock(gate->mutex);
  gate->is_closed = true;
  gate->left.wait(lock, [&] { return gate->at_work == 0; });
}

}  // namespace hitch::platform
