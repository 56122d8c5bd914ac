// Asking NVRTC how it lays out the spans and mdspans that kernels take. Their members are private,
// and differ between releases. So a second run defines samples of each type as constants, which
// differ from the first in one extent or one stride, and the PTX shows which bytes hold that.
#pragma once

#include <span>

#include "compiler/kernel_types.hpp"

namespace hitch::compiler {

// Adds to `code.views`. It costs nothing if no kernel takes one. `c_kernels` are the guessed ones.
void learn_views(DeviceCode& code, Setup setup, Request request,
                 std::span<const KernelName> c_kernels);

}  // namespace hitch::compiler
