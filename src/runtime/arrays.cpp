#include "runtime/arrays.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace hitch::runtime {
namespace {

// The runtime gives the bits of each channel; the driver has a format and a count of channels.
struct Format {
  cudaChannelFormatKind kind;
  CUarray_format native;
  std::uint8_t bits;
  // 0 if there may be 1, 2 or 4.
  std::uint8_t channels = 0;
  // Of a square of 4 by 4 elements, if the format is compressed.
  std::uint8_t block_bytes = 0;

  [[nodiscard]] bool is_integer() const { return kind <= cudaChannelFormatKindUnsigned; }

  // Whether a texture must read it as cudaReadModeNormalizedFloat.
  [[nodiscard]] bool is_normalized() const {
    const bool has_halves = block_bytes != 0 && bits == 16;
    return kind > cudaChannelFormatKindNV12 && !has_halves &&
           native != CU_AD_FORMAT_UNORM_INT_101010_2;
  }

  [[nodiscard]] cudaChannelFormatDesc described(unsigned count) const {
    const int fourth = native == CU_AD_FORMAT_UNORM_INT_101010_2 ? 2 : bits;
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? fourth : 0, kind};
  }
};

#define HITCH_FORMAT(kind, native, ...) \
  {cudaChannelFormatKind##kind, CU_AD_FORMAT_##native, __VA_ARGS__}
constexpr Format formats[] = {
    HITCH_FORMAT(Signed, SIGNED_INT8, 8),
    HITCH_FORMAT(Signed, SIGNED_INT16, 16),
    HITCH_FORMAT(Signed, SIGNED_INT32, 32),
    HITCH_FORMAT(Unsigned, UNSIGNED_INT8, 8),
    HITCH_FORMAT(Unsigned, UNSIGNED_INT16, 16),
    HITCH_FORMAT(Unsigned, UNSIGNED_INT32, 32),
    HITCH_FORMAT(Float, HALF, 16),
    HITCH_FORMAT(Float, FLOAT, 32),
    HITCH_FORMAT(NV12, NV12, 8, 3),
    HITCH_FORMAT(UnsignedNormalized8X1, UNORM_INT8X1, 8, 1),
    HITCH_FORMAT(UnsignedNormalized8X2, UNORM_INT8X2, 8, 2),
    HITCH_FORMAT(UnsignedNormalized8X4, UNORM_INT8X4, 8, 4),
    HITCH_FORMAT(UnsignedNormalized16X1, UNORM_INT16X1, 16, 1),
    HITCH_FORMAT(UnsignedNormalized16X2, UNORM_INT16X2, 16, 2),
    HITCH_FORMAT(UnsignedNormalized16X4, UNORM_INT16X4, 16, 4),
    HITCH_FORMAT(SignedNormalized8X1, SNORM_INT8X1, 8, 1),
    HITCH_FORMAT(SignedNormalized8X2, SNORM_INT8X2, 8, 2),
    HITCH_FORMAT(SignedNormalized8X4, SNORM_INT8X4, 8, 4),
    HITCH_FORMAT(SignedNormalized16X1, SNORM_INT16X1, 16, 1),
    HITCH_FORMAT(SignedNormalized16X2, SNORM_INT16X2, 16, 2),
    HITCH_FORMAT(SignedNormalized16X4, SNORM_INT16X4, 16, 4),
    HITCH_FORMAT(UnsignedNormalized1010102, UNORM_INT_101010_2, 10, 4),
    HITCH_FORMAT(UnsignedBlockCompressed1, BC1_UNORM, 8, 4, 8),
    HITCH_FORMAT(UnsignedBlockCompressed1SRGB, BC1_UNORM_SRGB, 8, 4, 8),
    HITCH_FORMAT(UnsignedBlockCompressed2, BC2_UNORM, 8, 4, 16),
    HITCH_FORMAT(UnsignedBlockCompressed2SRGB, BC2_UNORM_SRGB, 8, 4, 16),
    HITCH_FORMAT(UnsignedBlockCompressed3, BC3_UNORM, 8, 4, 16),
    HITCH_FORMAT(UnsignedBlockCompressed3SRGB, BC3_UNORM_SRGB, 8, 4, 16),
    HITCH_FORMAT(UnsignedBlockCompressed4, BC4_UNORM, 8, 1, 8),
    HITCH_FORMAT(SignedBlockCompressed4, BC4_SNORM, 8, 1, 8),
    HITCH_FORMAT(UnsignedBlockCompressed5, BC5_UNORM, 8, 2, 16),
    HITCH_FORMAT(SignedBlockCompressed5, BC5_SNORM, 8, 2, 16),
    HITCH_FORMAT(UnsignedBlockCompressed6H, BC6H_UF16, 16, 3, 16),
    HITCH_FORMAT(SignedBlockCompressed6H, BC6H_SF16, 16, 3, 16),
    HITCH_FORMAT(UnsignedBlockCompressed7, BC7_UNORM, 8, 4, 16),
    HITCH_FORMAT(UnsignedBlockCompressed7SRGB, BC7_UNORM_SRGB, 8, 4, 16),
};
#undef HITCH_FORMAT

struct Element {
  const Format* format = nullptr;
  unsigned channels = 0;
};

cudaError_t element_of(const cudaChannelFormatDesc& given, Element& element) {
  const std::array bits{given.x, given.y, given.z, given.w};
  const auto count = static_cast<unsigned>(std::ranges::find(bits, 0) - bits.begin());
  for (const Format& format : formats) {
    const cudaChannelFormatDesc own = format.described(count);
    const bool takes_count = format.channels != 0 ? count == format.channels : count != 3;
    if (takes_count && own.f == given.f && bits == std::array{own.x, own.y, own.z, own.w}) {
      element = {&format, count};
      return cudaSuccess;
    }
  }
  return cudaErrorInvalidChannelDescriptor;
}

cudaError_t examine(CUarray array, CUDA_ARRAY3D_DESCRIPTOR& shape, Element& element) {
  HITCH_CU_TRY(HITCH_CU(cuArray3DGetDescriptor, &shape, array));
  element = {std::ranges::find(formats, shape.Format, &Format::native), shape.NumChannels};
  return element.format != std::end(formats) ? cudaSuccess : cudaErrorInvalidChannelDescriptor;
}

bool is_possible(cudaExtent extent, unsigned flags) {
  constexpr size_t faces = 6;
  const auto [width, height, depth] = extent;
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  if (width == 0 || (is_layered ? depth == 0 : height == 0 && depth != 0)) return false;
  if ((flags & cudaArrayCubemap) == 0) return true;
  return width == height && (is_layered ? depth % faces == 0 : depth == faces);
}

cudaError_t shape_of(const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned flags,
                     CUDA_ARRAY3D_DESCRIPTOR& shape) {
  if (channels == nullptr || !is_possible(extent, flags)) return cudaErrorInvalidValue;
  Element element;
  HITCH_CU_TRY(element_of(*channels, element));
  shape = {extent.width,           extent.height,    extent.depth,
           element.format->native, element.channels, flags};
  return cudaSuccess;
}

// The two descriptions differ only in how they give the elements of linear memory.
cudaError_t translate(const cudaResourceDesc& given, CUDA_RESOURCE_DESC& resource,
                      Element& element) {
  resource.resType = static_cast<CUresourcetype>(given.resType);
  resource.flags = given.flags;
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  CUarray level = nullptr;
  switch (given.resType) {
    case cudaResourceTypeArray:
      resource.res.array.hArray = native(given.res.array.array);
      return examine(resource.res.array.hArray, shape, element);
    case cudaResourceTypeMipmappedArray:
      resource.res.mipmap = {reinterpret_cast<CUmipmappedArray>(given.res.mipmap.mipmap)};
      HITCH_CU_TRY(
          HITCH_CU(cuMipmappedArrayGetLevel, &level, resource.res.mipmap.hMipmappedArray, 0));
      return examine(level, shape, element);
    case cudaResourceTypeLinear:
      HITCH_CU_TRY(element_of(given.res.linear.desc, element));
      resource.res.linear = {on_device(given.res.linear.devPtr), element.format->native,
                             element.channels, given.res.linear.sizeInBytes};
      return cudaSuccess;
    case cudaResourceTypePitch2D: {
      const auto& [address, channels, width, height, pitch] = given.res.pitch2D;
      HITCH_CU_TRY(element_of(channels, element));
      resource.res.pitch2D = {
          on_device(address), element.format->native, element.channels, width, height, pitch};
      return cudaSuccess;
    }
  }
  return cudaErrorInvalidValue;
}

cudaError_t translate(const cudaTextureDesc& given, const Format& format,
                      CUDA_TEXTURE_DESC& texture) {
  for (std::size_t axis = 0; axis < std::size(given.addressMode); ++axis)
    texture.addressMode[axis] = static_cast<CUaddress_mode>(given.addressMode[axis]);
  texture.filterMode = static_cast<CUfilter_mode>(given.filterMode);
  texture.maxAnisotropy = given.maxAnisotropy;
  texture.mipmapFilterMode = static_cast<CUfilter_mode>(given.mipmapFilterMode);
  texture.mipmapLevelBias = given.mipmapLevelBias;
  texture.minMipmapLevelClamp = given.minMipmapLevelClamp;
  texture.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  std::ranges::copy(given.borderColor, texture.borderColor);
  if (given.sRGB != 0) texture.flags |= CU_TRSF_SRGB;
  if (given.normalizedCoords != 0) texture.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (given.seamlessCubemap != 0) texture.flags |= CU_TRSF_SEAMLESS_CUBEMAP;
  if (given.disableTrilinearOptimization != 0)
    texture.flags |= CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
  const bool normalizes = given.readMode == cudaReadModeNormalizedFloat;
  const bool may_normalize = format.is_integer() && format.bits < 32;
  if (format.is_integer() && !(normalizes && may_normalize) &&
      given.filterMode == cudaFilterModeLinear)
    return cudaErrorInvalidFilterSetting;
  if (may_normalize && !normalizes) texture.flags |= CU_TRSF_READ_AS_INTEGER;
  return may_normalize || normalizes == format.is_normalized() ? cudaSuccess
                                                               : cudaErrorInvalidNormSetting;
}

}  // namespace

cudaError_t cell_of(cudaArray_const_t array, Cell& cell) {
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  Element element;
  HITCH_CU_TRY(examine(native(array), shape, element));
  const Format& format = *element.format;
  const cudaChannelFormatDesc bits = format.described(element.channels);
  cell = format.block_bytes != 0 ? Cell{format.block_bytes, 4}
                                 : Cell{static_cast<size_t>(bits.x + bits.y + bits.z + bits.w) / 8};
  return cudaSuccess;
}

cudaError_t allocate_array(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                           size_t height, unsigned flags) {
  return allocate_3d_array(array, channels, {width, height, 0}, flags);
}

cudaError_t allocate_3d_array(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                              cudaExtent extent, unsigned flags) {
  if (array == nullptr) return cudaErrorInvalidValue;
  *array = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  HITCH_CU_TRY(shape_of(channels, extent, flags, shape));
  return HITCH_CU(cuArray3DCreate, reinterpret_cast<CUarray*>(array), &shape);
}

cudaError_t allocate_mipmap(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                            cudaExtent extent, unsigned levels, unsigned flags) {
  if (array == nullptr) return cudaErrorInvalidValue;
  *array = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  HITCH_CU_TRY(shape_of(channels, extent, flags, shape));
  return HITCH_CU(cuMipmappedArrayCreate, reinterpret_cast<CUmipmappedArray*>(array), &shape,
                  levels);
}

cudaError_t release_array(cudaArray_t array) {
  return array == nullptr ? cudaSuccess : HITCH_CU(cuArrayDestroy, native(array));
}

cudaError_t release_mipmap(cudaMipmappedArray_t array) {
  if (array == nullptr) return cudaSuccess;
  return HITCH_CU(cuMipmappedArrayDestroy, reinterpret_cast<CUmipmappedArray>(array));
}

cudaError_t get_array_info(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                           cudaArray_t array) {
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  Element element;
  const cudaError_t code = examine(native(array), shape, element);
  if (channels != nullptr)
    *channels = code == 0 ? element.format->described(element.channels) : cudaChannelFormatDesc{};
  if (extent != nullptr) *extent = {shape.Width, shape.Height, shape.Depth};
  if (flags != nullptr) *flags = shape.Flags;
  return code;
}

cudaError_t get_channels(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  if (channels == nullptr) return cudaErrorInvalidValue;
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  Element element;
  HITCH_CU_TRY(examine(native(array), shape, element));
  *channels = element.format->described(element.channels);
  return cudaSuccess;
}

cudaError_t create_texture(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                           const cudaTextureDesc* texture, const cudaResourceViewDesc* view) {
  if (object == nullptr || resource == nullptr) return cudaErrorInvalidValue;
  if (texture == nullptr) return cudaErrorInvalidResourceHandle;
  CUDA_RESOURCE_DESC native_resource{};
  CUDA_TEXTURE_DESC native_texture{};
  CUDA_RESOURCE_VIEW_DESC native_view{};
  Element element;
  HITCH_CU_TRY(translate(*resource, native_resource, element));
  HITCH_CU_TRY(translate(*texture, *element.format, native_texture));
  if (view != nullptr) {
    native_view = std::bit_cast<CUDA_RESOURCE_VIEW_DESC>(*view);
    // Source for CUDA 11 and 12 knows nothing of these, and may leave them unset.
    std::ranges::fill(native_view.reserved, 0);
  }
  return HITCH_CU(cuTexObjectCreate, object, &native_resource, &native_texture,
                  view != nullptr ? &native_view : nullptr);
}

cudaError_t create_surface(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  if (object == nullptr || resource == nullptr) return cudaErrorInvalidValue;
  CUDA_RESOURCE_DESC native_resource{};
  Element element;
  HITCH_CU_TRY(translate(*resource, native_resource, element));
  return HITCH_CU(cuSurfObjectCreate, object, &native_resource);
}

}  // namespace hitch::runtime
