// CUDA arrays, and the texture and surface objects that read them.
#pragma once

#include "runtime/driver.hpp"

namespace hitch::runtime {

// The unit that an array stores: one element, or a square of them in a compressed format.
struct Cell {
  size_t bytes = 1;
  size_t side = 1;
};

cudaError_t cell_of(cudaArray_const_t array, Cell& cell);

cudaError_t allocate_array(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                           size_t height, unsigned flags);
cudaError_t allocate_3d_array(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                              cudaExtent extent, unsigned flags);
cudaError_t allocate_mipmap(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                            cudaExtent extent, unsigned levels, unsigned flags);
cudaError_t release_array(cudaArray_t array);
cudaError_t release_mipmap(cudaMipmappedArray_t array);
cudaError_t get_array_info(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                           cudaArray_t array);
cudaError_t get_channels(cudaChannelFormatDesc* channels, cudaArray_const_t array);

cudaError_t create_texture(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                           const cudaTextureDesc* texture, const cudaResourceViewDesc* view);
cudaError_t create_surface(cudaSurfaceObject_t* object, const cudaResourceDesc* resource);

}  // namespace hitch::runtime
