#include <sys/resource.h>
#include <ucontext.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <fstream>
#include <latch>
#include <thread>

#include "compiler/compile_thread.hpp"
#include "compiler/with_nvrtc.hpp"
#include "platform/threads.hpp"

namespace {
std::atomic<int> exit_handler_count{0};
}

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" int __real_atexit(void (*handler)());
extern "C" int __wrap_atexit(void (*handler)()) {
  ++exit_handler_count;
  return __real_atexit(handler);
}
// NOLINTEND(*-reserved-identifier,readability-identifier-naming)

namespace with_nvrtc {
namespace {

constexpr std::size_t small_stack = 64 << 10;

bool compiles(int value) {
  return stores(build(storing(std::to_string(value)), {.flags = CUHITCH_COMPILE_NO_CACHE}), value);
}

// NVRTC needs more than a megabyte of stack for this.
void compile_deep_source() {
  const std::string value = std::string(500, '(') + "70001" + std::string(500, ')');
  EXPECT_TRUE(stores(build(storing(value), {.flags = CUHITCH_COMPILE_NO_CACHE}), 70001));
}

// Returns once the thread is inside its first compile, or with `warm` its second.
void compile_on_and_on(bool warm) {
  static std::atomic<int> finished{0};
  std::thread([] {
    while (error_of([] { compiles(70001); }).status() == CUHITCH_OK) ++finished;
  }).detach();
  // This one, that one, and NVRTC's.
  while (finished < (warm ? 1 : 0) ||
         std::distance(fs::directory_iterator("/proc/self/task"), {}) < 3) {
    if (!warm && finished > 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void exit_with_a_late_compile() {
  const bool is_refused = error_of([] { compiles(70002); }).status() == CUHITCH_ERROR_EXITING;
  if (!is_refused || testing::Test::HasFailure()) std::_Exit(1);
}

NVRTC_TEST(Lifetime, ThreadsCompileFromAColdStart) {
  std::latch start(4);
  std::vector<std::jthread> threads;
  for (int value = 70000; value < 70004; ++value) {
    threads.emplace_back([&start, value] {
      start.arrive_and_wait();
      EXPECT_TRUE(stores(build(storing(std::to_string(value))), value));
    });
  }
}

// One at a time, the first would wait for the second for ever.
NVRTC_TEST(Lifetime, CompilesRunInParallel) {
  std::latch both(2);
  const auto meet = [&] {
    EXPECT_TRUE(hitch::compiler::run_on_compile_thread([&] { both.arrive_and_wait(); }));
  };
  const std::jthread other(meet);
  meet();
}

NVRTC_TEST(Lifetime, AThreadOrAFiberWithASmallStackCompilesDeepSource) {
  std::vector<char> stack(small_stack);
  ucontext_t caller{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  fiber.uc_link = &caller;
  makecontext(&fiber, compile_deep_source, 0);
  ASSERT_EQ(swapcontext(&caller, &fiber), 0);
  // The least that aarch64 allows.
  EXPECT_FALSE(hitch::platform::run_with_stack(2 * small_stack, compile_deep_source));
}

NVRTC_TEST(Lifetime, AChildForkedDuringACompileCanCompile) {
  compile_on_and_on(false);
  for (int round = 0; round < 2; ++round) EXPECT_EQ(in_child([] { return compiles(70002); }), 0);
}

NVRTC_TEST(Lifetime, OnlyTheFirstCompileRegistersAnExitHandler) {
  cuhitch::check(cuhitch_library_load(CUHITCH_LIBRARY_NVRTC));
  const int before = exit_handler_count;
  EXPECT_TRUE(compiles(70001));
  EXPECT_TRUE(compiles(70002));
  EXPECT_EQ(exit_handler_count - before, 1);
}

NVRTC_TEST(Lifetime, ExitDuringTheFirstCompileIsClean) {
  cuhitch::check(cuhitch_library_load(CUHITCH_LIBRARY_NVRTC));
  for (int step = 0; step < 12; ++step) {
    const int status = in_child([&] {
      alarm(60);
      std::thread([] { error_of([] { compiles(70001); }); }).detach();
      std::this_thread::sleep_for(std::chrono::milliseconds(4 * step));
      return true;
    });
    EXPECT_EQ(status, 0) << step;
  }
}

NVRTC_TEST(Lifetime, ExitWaitsForALaterCompile) {
  compile_on_and_on(true);
}

NVRTC_TEST(Lifetime, AHandlerThatRunsAfterNvrtcsDestructorsIsRefused) {
  std::atexit(exit_with_a_late_compile);
  EXPECT_TRUE(compiles(70001));
}

NVRTC_TEST(Lifetime, SoIsOneWhereNvrtcWasLoadedButNeverUsed) {
  std::atexit(exit_with_a_late_compile);
  cuhitch::check(cuhitch_library_load(CUHITCH_LIBRARY_NVRTC));
}

volatile std::sig_atomic_t signals_seen = 0;

NVRTC_TEST(Lifetime, TheHostsSignalHandlersRunDuringAFirstCompile) {
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int /*number*/) { signals_seen = 1; };
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
  // NVRTC's own handlers end the process with status 0.
  static bool is_finished = false;
  std::atexit([] {
    if (!is_finished) std::_Exit(1);
  });
  std::jthread sender([](const std::stop_token& stop) {
    for (int round = 0; !stop.stop_requested(); ++round) {
      kill(getpid(), round % 2 == 0 ? SIGINT : SIGTERM);
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  });
  EXPECT_TRUE(compiles(70001));
  EXPECT_EQ(signals_seen, 1);
  is_finished = true;
}

NVRTC_TEST(Lifetime, ACompileLeavesTheLocaleTheLimitsAndTheSignalsAlone) {
  ASSERT_NE(std::setlocale(LC_ALL, "C.UTF-8"), nullptr);
  const auto state = [] {
    std::string text = std::setlocale(LC_ALL, nullptr);
    for (const auto resource : {RLIMIT_STACK, RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_CORE}) {
      rlimit limit{};
      getrlimit(resource, &limit);
      text += " " + std::to_string(limit.rlim_cur);
    }
    for (int number = 1; number < SIGSYS; ++number) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      text += action.sa_handler == SIG_DFL ? " -" : " handled";
    }
    return text;
  };
  const std::string before = state();
  EXPECT_TRUE(compiles(70001));
  EXPECT_EQ(state(), before);
}

// A stack of 512 MB just fits in these, and would leave NVRTC nothing.
NVRTC_TEST(Lifetime, ALimitOnAddressSpaceLeavesRoomForNvrtc) {
  cuhitch::check(cuhitch_library_load(CUHITCH_LIBRARY_NVRTC));
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  for (const rlim_t more_mb : {515, 530, 580}) {
    const rlim_t size = (pages * sysconf(_SC_PAGESIZE)) + (more_mb << 20U);
    const rlimit limit{size, size};
    EXPECT_EQ(in_child([&] { return setrlimit(RLIMIT_AS, &limit) == 0 && compiles(70001); }), 0)
        << more_mb;
  }
}

NVRTC_TEST(Lifetime, AHandlerThatRunsBeforeThemCompiles) {
  std::atexit([] {
    if (!compiles(70002)) std::_Exit(1);
  });
}

}  // namespace
}  // namespace with_nvrtc
