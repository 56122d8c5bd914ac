// What a compile or a link makes.
#pragma once

#include <string>
#include <vector>

#include "discovery/candidate.hpp"
#include "image/contents.hpp"

namespace hitch {

// What PTX told of a kernel's parameters, for code that is kept without it.
struct Outline {
  std::string symbol;
  // The kind, size and offset of each, with spaces between.
  std::string numbers;

  bool operator==(const Outline&) const = default;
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
  // The options of its compile that such a link needs, each on a line.
  std::string link_options{};
  std::vector<Outline> outlines{};
  std::vector<KernelViews> views{};

  bool operator==(const DeviceCode&) const = default;
};

}  // namespace hitch
