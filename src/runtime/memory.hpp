// Linear memory. Unlike the driver, the runtime takes a size of 0.
#pragma once

#include "runtime/driver.hpp"

namespace hitch::runtime {

cudaError_t allocate(void** address, size_t size);
cudaError_t allocate_managed(void** address, size_t size, unsigned flags);
cudaError_t allocate_pinned(void** address, size_t size, unsigned flags);
cudaError_t allocate_pitched(void** address, size_t* pitch, size_t width, size_t height);
cudaError_t allocate_3d(cudaPitchedPtr* block, cudaExtent extent);
cudaError_t get_mapped_address(void** address, void* pinned, unsigned flags);
cudaError_t get_pointer_attributes(cudaPointerAttributes* attributes, const void* address);

cudaError_t fill(Order order, void* address, int value, size_t size);
cudaError_t fill_2d(Order order, void* address, size_t pitch, int value, size_t width,
                    size_t height);
cudaError_t fill_3d(Order order, cudaPitchedPtr block, int value, cudaExtent extent);

}  // namespace hitch::runtime
