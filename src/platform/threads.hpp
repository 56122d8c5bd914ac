// Threads, and the storage that belongs to one.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <system_error>
#include <thread>

namespace hitch::platform {

// Runs `work` on a new thread with a stack of this size, and waits for it. Its exception, if any,
// is thrown here.
std::error_code run_with_stack(std::size_t stack_size, const std::function<void()>& work);

// Runs `work` with each number below `count`: 0 on this thread, and the others on new ones, if they
// can be had. Waits for them all. `work` must not throw.
void run_in_parallel(unsigned count, const std::function<void(unsigned)>& work);

// The same for work that the threads share out as they go: one that has not started by the time
// that number 0 has ended is left out, and not waited for.
void run_with_helpers(unsigned count, const std::function<void(unsigned)>& work);

// How many of the usable processors, the caller's included, have nothing else to do just now.
unsigned idle_processors();

// How many threads of this process can run at once, by its affinity and its quota.
unsigned usable_processors();

// For debuggers and profilers. At most 15 letters.
void name_this_thread(const char* name) noexcept;

// The short sleep between two looks at something that another thread or a device will change.
inline void pause() {
  std::this_thread::sleep_for(std::chrono::microseconds(50));
}

// A string of the calling thread's own, freed when the thread ends; null if memory has run out.
// A thread_local std::string cannot serve: its destructor is broken in a DLL built with mingw.
std::string* thread_text() noexcept;

}  // namespace hitch::platform
