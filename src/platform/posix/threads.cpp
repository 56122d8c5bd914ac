#include "platform/threads.hpp"

#include <pthread.h>

#include <exception>
#include <new>

namespace hitch::platform {
namespace {

struct Job {
  const std::function<void()>* work;
  std::exception_ptr exception;
};

void* run_job(void* context) {
  auto* job = static_cast<Job*>(context);
  try {
    (*job->work)();
  } catch (...) {
    job->exception = std::current_exception();
  }
  return nullptr;
}

pthread_once_t text_key_once = PTHREAD_ONCE_INIT;
pthread_key_t text_key;
bool has_text_key = false;

void create_text_key() {
  const auto free_text = [](void* text) { delete static_cast<std::string*>(text); };
  has_text_key = pthread_key_create(&text_key, free_text) == 0;
}

}  // namespace

std::error_code run_with_stack(std::size_t stack_size, const std::function<void()>& work) {
  pthread_attr_t attributes;
  int error = pthread_attr_init(&attributes);
  if (error != 0) return {error, std::generic_category()};

  Job job{&work, nullptr};
  pthread_t thread{};
  error = pthread_attr_setstacksize(&attributes, stack_size);
  if (error == 0) error = pthread_create(&thread, &attributes, run_job, &job);
  pthread_attr_destroy(&attributes);
  if (error != 0) return {error, std::generic_category()};

  // The job lives on this stack, so the wait must not be cancelled.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_join(thread, nullptr);
  pthread_setcancelstate(cancel_state, nullptr);
  if (job.exception) std::rethrow_exception(job.exception);
  return {};
}

std::string* thread_text() noexcept {
  pthread_once(&text_key_once, create_text_key);
  if (!has_text_key) return nullptr;
  if (void* known = pthread_getspecific(text_key)) return static_cast<std::string*>(known);
  auto* text = new (std::nothrow) std::string;
  if (pthread_setspecific(text_key, text) == 0) return text;
  delete text;
  return nullptr;
}

void name_this_thread(const char* name) noexcept {
  pthread_setname_np(pthread_self(), name);
}

}  // namespace hitch::platform
