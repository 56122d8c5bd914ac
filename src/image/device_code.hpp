// What a compile or a link makes.
#pragma once

#include <string>
#include <vector>

#include "discovery/candidate.hpp"

namespace hitch {

struct LoweredName {
  std::string expression;
  std::string symbol;

  bool operator==(const LoweredName&) const = default;
};

// The C++ parameter types of a kernel whose symbol does not tell them, as with extern "C". PTX
// cannot tell an int from an unsigned, nor a pointer from a long.
struct KernelType {
  std::string symbol;
  // The mangled name of a function template whose one argument is the kernel's function type.
  std::string mangled;

  bool operator==(const KernelType&) const = default;
};

struct DeviceCode {
  std::string arch;
  Version nvrtc;
  // Either may be empty. Both are where there is `lto`.
  std::string cubin;
  std::string ptx;
  std::string log;
  std::vector<LoweredName> names;
  std::vector<KernelType> kernel_types;
  // What -dlto gives: the input of a link that optimizes.
  std::string lto;

  bool operator==(const DeviceCode&) const = default;
};

}  // namespace hitch
