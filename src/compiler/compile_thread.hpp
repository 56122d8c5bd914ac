// Where NVRTC runs: on a thread with a stack of its own, with an eye on exit and fork.
#pragma once

#include <functional>

#include "status/result.hpp"

namespace hitch::compiler {

// Fails with CUHITCH_ERROR_EXITING once NVRTC may have run its destructors.
Result<> check_not_exiting();

// Runs `work` and waits for it, as do fork() and exit() in other threads.
Result<> run_on_compile_thread(const std::function<void()>& work);

}  // namespace hitch::compiler
