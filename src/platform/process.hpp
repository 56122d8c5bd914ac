// The process: its environment, its standard error, and its forks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hitch::platform {

std::optional<std::string> variable(const char* name);
std::vector<std::string> variable_names();

// True if the process has rights that whoever set its environment may lack, as under setuid.
bool is_privileged();

// True for root. Never on Windows, where each user keeps their own files.
bool is_root();

// Whether the limits on this process leave room for so much more address space.
bool has_room_for(std::size_t size);

// Whether the host can read the byte at this address. False too if that cannot be told.
bool is_readable(const void* address);

// A variable that names paths: unset in a privileged process.
inline std::optional<std::string> path_variable(const char* name) {
  return is_privileged() ? std::nullopt : variable(name);
}

// Where this user's programs keep their caches.
std::optional<std::string> user_cache_folder();

std::uint64_t process_id();

// One write, so that lines from several threads do not mix.
void write_to_standard_error(std::string_view text);

// A number that is greater in a forked child than it was in the parent. Costs one load.
std::uint32_t fork_depth();

// Runs the three around every later fork. Each may be null.
void at_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

// Asks the question in a forked child that then ends, so that asking leaves this process as it is.
// Gives nothing if there is no fork, or if the child dies or takes more than a minute.
std::optional<bool> ask_in_child(bool (*question)() noexcept);

// Runs the handler in exit(), before those that were registered earlier. Does nothing on Windows,
// which ends the other threads before any library is torn down.
void at_exit(void (*handler)());

}  // namespace hitch::platform
