// Compiled or linked device code, as the kernel layer receives it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "handles/handles.hpp"
#include "image/device_code.hpp"

namespace hitch {

struct Program : Object {
  static constexpr HandleKind kind = HandleKind::program;

  DeviceCode code;
  bool cached = false;
  // For a linked program, the PTX of its inputs, which tells its kernels' parameters.
  std::vector<std::string> input_ptx;
};

}  // namespace hitch
