#include "state.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "../controls.h"

namespace fake {
namespace {

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return otherwise;
  return static_cast<int>(std::strtol(text, nullptr, 10));
}

bool is_reaper() {
  std::array<char, 16> name{};
#ifndef _WIN32
  pthread_getname_np(pthread_self(), name.data(), name.size());
#endif
  return std::string_view(name.data()) == "cuhitch-reaper";
}

bool should_fail(const char* function) {
  State& fake = state();
  if (fake.calls_until_failure == 0) return false;
  if (!fake.failing_function.empty() && fake.failing_function != function) return false;
  return --fake.calls_until_failure == 0;
}

}  // namespace

State::State()
    : version(setting("FAKE_CUDA_VERSION", FAKE_VERSION)),
      device_count(setting("FAKE_CUDA_DEVICES", 1)),
      capability(setting("FAKE_CUDA_CAPABILITY", 90)),
      init_result(static_cast<CUresult>(setting("FAKE_CUDA_INIT_RESULT", 0))) {
  for (int device = 0; device < device_count; ++device) {
    contexts.push_back(std::make_unique<Context>());
    contexts.back()->device = device;
    contexts.back()->is_primary = true;
  }
}

State& state() {
  static auto* const only = new State;
  return *only;
}

void crash(const char* reason) {
  std::fprintf(stderr, "fake driver: %s\n", reason);
  std::abort();
}

CUresult admit(const char* function, Needs needs) {
  State& fake = state();
  static thread_local const bool is_on_reaper = is_reaper();
  if (!is_on_reaper) ++fake.call_counts[function];
  if (is_on_reaper == fake.fails_reaper && should_fail(function)) {
    fake.failed_call = function;
    return fake.failure;
  }
  if (needs == Needs::nothing) return CUDA_SUCCESS;
  if (!fake.is_initialised) return CUDA_ERROR_NOT_INITIALIZED;
  if (needs == Needs::initialisation) return CUDA_SUCCESS;
  const Context* context = current_context();
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return context->is_alive ? context->fault : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

bool is_device(int device) {
  return device >= 0 && device < state().device_count;
}

}  // namespace fake

using fake::state;

void fake_fail_call(const char* function, int nth, int code) {
  const std::scoped_lock lock(state().mutex);
  state().failing_function = function != nullptr ? function : "";
  state().calls_until_failure = nth;
  state().failure = static_cast<CUresult>(code);
  state().failed_call = nullptr;
  state().fails_reaper = false;
}

void fake_fail_reaper_call(const char* function, int nth, int code) {
  const std::scoped_lock lock(state().mutex);
  fake_fail_call(function, nth, code);
  state().fails_reaper = true;
}

const char* fake_failed_call() {
  const std::scoped_lock lock(state().mutex);
  return state().failed_call;
}

void fake_fault(int code) {
  const std::scoped_lock lock(state().mutex);
  if (fake::current_context() == nullptr) fake::crash("fake_fault needs a current context");
  fake::current_context()->fault = static_cast<CUresult>(code);
}

void fake_hold_work(int on) {
  const std::scoped_lock lock(state().mutex);
  state().is_holding_work = on != 0;
  if (on == 0) fake::finish_work([](const fake::Queued&) { return true; });
}

int fake_live_objects() {
  const std::scoped_lock lock(state().mutex);
  return static_cast<int>(state().resources.size() + state().allocations.size()) -
         state().permanent_resources;
}

int fake_live_contexts() {
  const std::scoped_lock lock(state().mutex);
  int count = 0;
  for (const auto& context : state().contexts) count += context->is_alive ? 1 : 0;
  return count;
}

int fake_pools_made(int device) {
  const std::scoped_lock lock(state().mutex);
  return state().pools_made[device];
}

int fake_call_count(const char* function) {
  const std::scoped_lock lock(state().mutex);
  int total = 0;
  for (const auto& [name, count] : state().call_counts) {
    if (function == nullptr || name == function) total += count;
  }
  return total;
}
