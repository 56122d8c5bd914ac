#pragma once

#include <cuda_runtime_api.h>

namespace hitch::adapters {

// Asks the driver for the members that came after CUDA 11. One that it does not know reads "none".
void fill_later_members(cudaDeviceProp& properties, int device);

}  // namespace hitch::adapters
