#include "platform/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "platform/paths.hpp"

namespace hitch::platform {
namespace {

// 0 until the handler that counts is in place.
constinit std::atomic<std::uint32_t> depth{0};

// Whether the pipe was written to or closed in time.
bool becomes_readable(int descriptor, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  pollfd wanted{descriptor, POLLIN, 0};
  while (poll(&wanted, 1, 1000) <= 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  return names;
}

bool is_privileged() {
  return getauxval(AT_SECURE) != 0;
}

bool is_root() {
  return geteuid() == 0;
}

bool has_room_for(std::size_t size) {
  void* trial = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, size) == 0;
}

std::optional<std::string> user_cache_folder() {
  if (auto folder = path_variable("XDG_CACHE_HOME"); folder && is_absolute(*folder)) return folder;
  const auto home = path_variable("HOME");
  if (home && is_absolute(*home)) return join_path(*home, ".cache");
  return std::nullopt;
}

std::uint64_t process_id() {
  return static_cast<std::uint64_t>(getpid());
}

void write_to_standard_error(std::string_view text) {
  while (write(STDERR_FILENO, text.data(), text.size()) < 0 && errno == EINTR) {
  }
}

std::uint32_t fork_depth() {
  if (const std::uint32_t known = depth.load(std::memory_order_relaxed)) return known;
  // Two threads may both get here; counting a fork twice does no harm.
  at_fork(nullptr, nullptr, [] { depth.fetch_add(1, std::memory_order_relaxed); });
  std::uint32_t unset = 0;
  return depth.compare_exchange_strong(unset, 1) ? 1 : unset;
}

void at_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

std::optional<bool> ask_in_child(bool (*question)() noexcept) {
  // The exit status would not do, since the program may reap children itself.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  // None of the program's signal handlers may run in the child.
  sigset_t all;
  sigset_t former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  const pid_t child = fork();
  bool answer = false;
  if (child == 0) {
    answer = question();
    _exit(write(ends[1], &answer, 1) == 1 ? 0 : 1);
  }
  pthread_sigmask(SIG_SETMASK, &former, nullptr);
  close(ends[1]);
  const bool is_stuck = child > 0 && !becomes_readable(ends[0], std::chrono::seconds(60));
  if (is_stuck) kill(child, SIGKILL);
  const bool is_answered = child > 0 && !is_stuck && read(ends[0], &answer, 1) == 1;
  close(ends[0]);
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return is_answered ? std::optional(answer) : std::nullopt;
}

void at_exit(void (*handler)()) {
  std::atexit(handler);
}

bool is_readable(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1) return true;
  // An emulator may lack that call, and a container may forbid it.
  int ends[2];
  if (errno == EFAULT || pipe2(ends, O_CLOEXEC) != 0) return false;
  const bool was_read = write(ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return was_read;
}

}  // namespace hitch::platform
