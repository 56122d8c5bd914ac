// A candidate, with all that the ranking weighs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "discovery/candidate.hpp"

namespace hitch::discovery {

// The kinds of places, in the order of the search.
enum class Tier : std::uint8_t {
  pin,
  process,
  given,  // CUHITCH_PATH, and paths added by the program
  bundled,
  wheels,
  conda,
  toolkit_variables,
  system_loader,
  usual_folders,
  builtin,
};

// Why a file must not be used.
struct Flaw {
  // The system loader refuses a broken file cleanly, but dies or blocks on a dangerous one.
  enum class Kind : std::uint8_t { none, broken, dangerous, foreign, stub, builtins, unsuitable };

  explicit operator bool() const { return kind != Kind::none; }

  Kind kind = Kind::none;
  std::string reason;
};

struct Finding {
  Candidate candidate;
  Tier tier = Tier::usual_folders;
  // Counts the places from 0. The files of one place share it.
  std::size_t place = 0;
  // The path with links followed.
  std::string real_path;
  Flaw flaw;
  // Of a driver, such as "570.86.15"; may be empty.
  std::string release;
  // A dangerous or compat driver that the system loader may give to whoever asks for libcuda.so.1.
  bool is_on_loader_path = false;
  // A forward-compatibility driver.
  bool is_compat = false;
  // One that LD_LIBRARY_PATH puts first, that is newer than the host's, and that may suit the GPUs.
  bool is_requested_compat = false;
  // A driver to which the system loader may give another driver's PTX compiler.
  bool needs_own_compilers = false;
  // A driver that is not the one which WSL or a Jetson board provides.
  bool is_guest_driver = false;
  // A Jetson's build on an Arm server, or the other way round.
  bool is_for_other_board = false;
};

}  // namespace hitch::discovery
