#include "runtime/memory.hpp"

#include <array>

namespace hitch::runtime {
namespace {

cudaError_t give_null(void** address) {
  if (address == nullptr) return cudaErrorInvalidValue;
  *address = nullptr;
  return cudaSuccess;
}

}  // namespace

cudaError_t allocate(void** address, size_t size) {
  return size == 0 ? give_null(address) : HITCH_CU(cuMemAlloc, on_device(address), size);
}

cudaError_t allocate_managed(void** address, size_t size, unsigned flags) {
  if (size == 0) return give_null(address);
  return HITCH_CU(cuMemAllocManaged, on_device(address), size, flags);
}

cudaError_t allocate_pinned(void** address, size_t size, unsigned flags) {
  return size == 0 ? give_null(address) : HITCH_CU(cuMemHostAlloc, address, size, flags);
}

cudaError_t allocate_pitched(void** address, size_t* pitch, size_t width, size_t height) {
  constexpr unsigned element_size = 4;
  if (address == nullptr || pitch == nullptr) return cudaErrorInvalidValue;
  if (width != 0 && height != 0)
    return HITCH_CU(cuMemAllocPitch, on_device(address), pitch, width, height, element_size);
  *pitch = 0;
  return give_null(address);
}

cudaError_t allocate_3d(cudaPitchedPtr* block, cudaExtent extent) {
  if (block == nullptr) return cudaErrorInvalidValue;
  const size_t rows = extent.height * extent.depth;
  if (extent.depth != 0 && rows / extent.depth != extent.height) return cudaErrorMemoryAllocation;
  HITCH_CU_TRY(allocate_pitched(&block->ptr, &block->pitch, extent.width, rows));
  block->xsize = extent.width;
  block->ysize = extent.height;
  return cudaSuccess;
}

cudaError_t get_mapped_address(void** address, void* pinned, unsigned flags) {
  if (pinned == nullptr) return cudaErrorInvalidValue;
  return HITCH_CU(cuMemHostGetDevicePointer, on_device(address), pinned, flags);
}

cudaError_t get_pointer_attributes(cudaPointerAttributes* attributes, const void* address) {
  if (attributes == nullptr) return cudaErrorInvalidValue;
  cudaPointerAttributes found{};
  unsigned is_managed = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                   CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, names.size()> values{&found.type, &found.device, &found.devicePointer,
                                         &found.hostPointer, &is_managed};
  HITCH_CU_TRY(HITCH_CU(cuPointerGetAttributes, names.size(), names.data(), values.data(),
                        on_device(address)));
  if (is_managed != 0) found.type = cudaMemoryTypeManaged;
  found.localityDomainOrdinal = -1;
  constexpr int first_with_localities = 13040;
  if (int driver = 0;
      HITCH_RAW(cuDriverGetVersion, &driver) == CUDA_SUCCESS && driver >= first_with_localities) {
    HITCH_RAW(cuPointerGetAttribute, &found.localityDomainOrdinal,
              CU_POINTER_ATTRIBUTE_LOCALITY_DOMAIN_ORDINAL, on_device(address));
  }
  *attributes = found;
  return cudaSuccess;
}

cudaError_t fill(Order order, void* address, int value, size_t size) {
  if (size == 0) return cudaSuccess;
  return HITCH_CU_IN_ORDER(order, cuMemsetD8, cuMemsetD8Async, on_device(address),
                           static_cast<unsigned char>(value), size);
}

cudaError_t fill_2d(Order order, void* address, size_t pitch, int value, size_t width,
                    size_t height) {
  if (width == 0 || height == 0) return cudaSuccess;
  return HITCH_CU_IN_ORDER(order, cuMemsetD2D8, cuMemsetD2D8Async, on_device(address), pitch,
                           static_cast<unsigned char>(value), width, height);
}

cudaError_t fill_3d(Order order, cudaPitchedPtr block, int value, cudaExtent extent) {
  const auto [width, height, depth] = extent;
  if (width == 0 || height == 0 || depth == 0) return cudaSuccess;
  if ((width > block.pitch && (height > 1 || depth > 1)) || height > block.ysize)
    return cudaErrorInvalidValue;
  if (height == block.ysize)
    return fill_2d(order, block.ptr, block.pitch, value, width, height * depth);
  for (size_t slice = 0; slice < depth; ++slice) {
    void* start = static_cast<char*>(block.ptr) + (slice * block.pitch * block.ysize);
    HITCH_CU_TRY(fill_2d(order, start, block.pitch, value, width, height));
  }
  return cudaSuccess;
}

}  // namespace hitch::runtime
