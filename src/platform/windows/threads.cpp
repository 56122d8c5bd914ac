#include "platform/threads.hpp"

#include <bit>
#include <exception>
#include <new>

#include "platform/windows/win32.hpp"

namespace hitch::platform {
namespace {

struct Job {
  const std::function<void()>* work;
  std::exception_ptr exception;
};

DWORD WINAPI run_job(void* context) {
  auto* job = static_cast<Job*>(context);
  try {
    (*job->work)();
  } catch (...) {
    job->exception = std::current_exception();
  }
  return 0;
}

void WINAPI free_text(void* text) {
  delete static_cast<std::string*>(text);
}

// Of Windows' two kinds of storage for a thread, only that for fibers has a destructor.
DWORD create_text_slot() {
  win32::stay_loaded();
  return FlsAlloc(free_text);
}

}  // namespace

std::error_code run_with_stack(std::size_t stack_size, const std::function<void()>& work) {
  Job job{&work, nullptr};
  const win32::Handle thread(
      CreateThread(nullptr, stack_size, run_job, &job, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  if (!thread) return win32::error_code();
  WaitForSingleObject(thread.get(), INFINITE);
  if (job.exception) std::rethrow_exception(job.exception);
  return {};
}

unsigned usable_processors() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // The mask is empty for a process that spans several groups of processors.
  return allowed != 0 ? static_cast<unsigned>(std::popcount(allowed))
                      : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

std::string* thread_text() noexcept {
  static const DWORD slot = create_text_slot();
  if (slot == FLS_OUT_OF_INDEXES) return nullptr;
  if (void* known = FlsGetValue(slot)) return static_cast<std::string*>(known);
  auto* text = new (std::nothrow) std::string;
  if (FlsSetValue(slot, text) != 0) return text;
  delete text;
  return nullptr;
}

// Windows tells only averages over time.
unsigned idle_processors() {
  return usable_processors();
}

void name_this_thread(const char* /*name*/) noexcept {}

}  // namespace hitch::platform
