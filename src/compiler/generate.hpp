// Making device code with NVRTC, along with the parameter types of its extern "C" kernels.
#pragma once

#include "compiler/program.hpp"
#include "compiler/request.hpp"
#include "loader/libraries.hpp"
#include "source/dependencies.hpp"

namespace hitch::compiler {

Result<DeviceCode> generate_code(const loader::LoadedLibrary& nvrtc, const Request& request,
                                 const source::Dependencies& dependencies, const std::string& arch);

}  // namespace hitch::compiler
