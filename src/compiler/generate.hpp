// Making device code with NVRTC, along with the parameter types of its extern "C" kernels.
#pragma once

#include "compiler/nvrtc.hpp"

namespace hitch::compiler {

Result<DeviceCode> generate_code(const Setup& setup, const Request& request);

}  // namespace hitch::compiler
