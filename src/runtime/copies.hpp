// Copies. The runtime has a kind for the whole copy, where the driver has a type for each end.
#pragma once

#include "runtime/driver.hpp"

namespace hitch::runtime {

cudaError_t copy(Order order, void* to, const void* from, size_t size, cudaMemcpyKind kind);
cudaError_t copy_2d(Order order, void* to, size_t to_pitch, const void* from, size_t from_pitch,
                    size_t width, size_t height, cudaMemcpyKind kind);
cudaError_t copy_to_array(Order order, cudaArray_t to, size_t x, size_t y, const void* from,
                          size_t pitch, size_t width, size_t height, cudaMemcpyKind kind);
cudaError_t copy_from_array(Order order, void* to, size_t pitch, cudaArray_const_t from, size_t x,
                            size_t y, size_t width, size_t height, cudaMemcpyKind kind);
cudaError_t copy_3d(Order order, const cudaMemcpy3DParms* given);
cudaError_t copy_peer(Order order, void* to, int to_device, const void* from, int from_device,
                      size_t size);
cudaError_t copy_3d_peer(Order order, const cudaMemcpy3DPeerParms* given);

}  // namespace hitch::runtime
