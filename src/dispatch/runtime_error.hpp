// cudart keeps a last error of its own, but never hears of the failures that cuhitch makes.
#pragma once

namespace hitch::mirror {

// What cudaGetLastError gives next on this thread; 0 leaves the answer to cudart.
void set_own_runtime_error(int code) noexcept;

}  // namespace hitch::mirror
