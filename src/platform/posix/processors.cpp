#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "platform/files.hpp"
#include "platform/threads.hpp"

namespace hitch::platform {
namespace {

std::string small_file(const std::string& path) {
  std::error_code error;
  return read_file(path, 1U << 16U, error).value_or("");
}

// From "QUOTA PERIOD". With no limit, the quota is "max" or -1.
unsigned processors_in_quota(const std::string& text) {
  char* rest = nullptr;
  const long long quota = std::strtoll(text.c_str(), &rest, 10);
  const long long period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0) return UINT_MAX;
  return static_cast<unsigned>(std::clamp<long long>(quota / period, 1, INT_MAX));
}

// The least quota of the process's control group and those above it. A container sees its own
// group at the root, in version 1 too.
unsigned processors_by_quota() {
  const std::string root = "/sys/fs/cgroup";
  unsigned least = processors_in_quota(small_file(root + "/cpu/cpu.cfs_quota_us") +
                                       small_file(root + "/cpu/cpu.cfs_period_us"));
  const std::string groups = "\n" + small_file("/proc/self/cgroup");
  const std::size_t line = groups.find("\n0::/");
  std::string group = line == std::string::npos ? "" : groups.substr(line + 4);
  group = group.substr(0, group.find('\n'));
  for (;; group.resize(group.rfind('/'))) {
    least = std::min(least, processors_in_quota(small_file(root + group + "/cpu.max")));
    if (group.empty()) return least;
  }
}

}  // namespace

unsigned usable_processors() {
  static const unsigned by_quota = processors_by_quota();
  cpu_set_t allowed;
  // That fails on a machine with more processors than the set holds.
  const int count =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  return std::min(static_cast<unsigned>(count), by_quota);
}

// The fourth field of loadavg counts the threads that can run, in the whole machine.
unsigned idle_processors() {
  const std::string load = small_file("/proc/loadavg");
  const std::size_t field = load.rfind(' ', load.find('/'));
  const long running = field < load.size() ? std::strtol(&load[field], nullptr, 10) : 1;
  const long idle = sysconf(_SC_NPROCESSORS_ONLN) - std::max(running, 0L) + 1;
  return static_cast<unsigned>(std::clamp<long>(idle, 1, usable_processors()));
}

}  // namespace hitch::platform
