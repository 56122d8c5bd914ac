// Compiled or linked device code, as the kernel layer receives it.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "handles/handles.hpp"
#include "image/device_code.hpp"

namespace hitch {

struct Program : Object {
  static constexpr HandleKind kind = HandleKind::program;

  explicit Program(std::vector<DeviceCode> for_each_arch) : codes(std::move(for_each_arch)) {}

  // At least one, from the earliest architecture to the latest.
  std::vector<DeviceCode> codes;
  bool cached = false;
};

}  // namespace hitch
