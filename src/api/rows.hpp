// The rows of the tables that are generated from libraries.ini and cuda.ini. The heads of those
// files explain the members. Include api/libraries.hpp for the tables.
#pragma once

#include <compare>
#include <cstdint>

namespace hitch {

// One enumerator for each library. Its number is the public one, and the domain of its statuses.
enum class Component : std::uint8_t;

struct Version {
  int major = 0;
  int minor = -1;  // -1 where it cannot be known

  auto operator<=>(const Version&) const = default;
};

enum class VersionForm : std::uint8_t { none, pair, number, result, property };

struct VersionCall {
  const char* function;
  VersionForm form;
  int per_major = 0;
  int per_minor = 0;
};

struct LibraryRow {
  Component component;
  bool is_core;
  bool is_from_driver;
  bool has_cuda_numbering;
  const char* name;   // "runtime"
  const char* title;  // "CUDA runtime"
  const char* label;
  const char* requirement;
  const char* pin_variable;
  const char* linux_stem;
  const char* windows_stem;
  // These five may be empty.
  const char* linux_parts;
  const char* windows_parts;
  const char* built_for;
  const char* package_before_13;
  const char* package;
  const char* advice;
  VersionCall version;
  // What a call of the mirror returns without the library, and without the function.
  int absent_library_code;
  int absent_function_code;
};

struct LibraryFileName {
  Component component;
  // 0 if the name is the same in all.
  int cuda_major;
  const char* name;
};

struct WheelFolder {
  Component component;
  const char* path;
};

struct LibraryNeed {
  Component component;
  Component needed;
};

// Newest first.
struct DriverBranch {
  int first_release;
  int cuda_major;
};

// The NVRTCs that compile for an architecture. Oldest architecture first.
struct Reach {
  // 90 for sm_90.
  int number;
  Version first;
  // The first major that lacks it.
  int dropped_in;
};

}  // namespace hitch
