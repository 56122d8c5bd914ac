#include "platform/threads.hpp"

#include <exception>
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

}  // namespace hitch::platform
