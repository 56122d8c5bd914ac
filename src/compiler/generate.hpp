// Making device code with NVRTC, along with the parameter types of its extern "C" kernels.
#pragma once

#include "source/dependencies.hpp"
#include "compiler/program.hpp"
#include "loader/libraries.hpp"

namespace hitch::compiler {

Result<DeviceCode> generate_code(const loader::LoadedLibrary& nvrtc, const Request& request,
                                 const Dependencies& dependencies, const std::string& arch);

}  // namespace hitch::compiler
