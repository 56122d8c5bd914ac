#include "runtime/devices.hpp"

#include <cuhitch/status.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "dispatch/adapters/device_properties.hpp"
#include "dispatch/binding.hpp"
#include "runtime/contexts.hpp"
#include "status/codes.hpp"

namespace hitch::runtime {
namespace {

// The members that every driver has an attribute for. Each is an int or a size_t.
struct Property {
  std::uint16_t offset;
  std::uint8_t size;
  std::uint8_t attribute;
};

#define HITCH_PROPERTY(member, attribute)                            \
  {offsetof(cudaDeviceProp, member), sizeof(cudaDeviceProp::member), \
   CU_DEVICE_ATTRIBUTE_##attribute}
constexpr Property first_members[] = {
    HITCH_PROPERTY(sharedMemPerBlock, MAX_SHARED_MEMORY_PER_BLOCK),
    HITCH_PROPERTY(regsPerBlock, MAX_REGISTERS_PER_BLOCK),
    HITCH_PROPERTY(warpSize, WARP_SIZE),
    HITCH_PROPERTY(memPitch, MAX_PITCH),
    HITCH_PROPERTY(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK),
    HITCH_PROPERTY(maxThreadsDim[0], MAX_BLOCK_DIM_X),
    HITCH_PROPERTY(maxThreadsDim[1], MAX_BLOCK_DIM_Y),
    HITCH_PROPERTY(maxThreadsDim[2], MAX_BLOCK_DIM_Z),
    HITCH_PROPERTY(maxGridSize[0], MAX_GRID_DIM_X),
    HITCH_PROPERTY(maxGridSize[1], MAX_GRID_DIM_Y),
    HITCH_PROPERTY(maxGridSize[2], MAX_GRID_DIM_Z),
    HITCH_PROPERTY(totalConstMem, TOTAL_CONSTANT_MEMORY),
    HITCH_PROPERTY(major, COMPUTE_CAPABILITY_MAJOR),
    HITCH_PROPERTY(minor, COMPUTE_CAPABILITY_MINOR),
    HITCH_PROPERTY(textureAlignment, TEXTURE_ALIGNMENT),
    HITCH_PROPERTY(texturePitchAlignment, TEXTURE_PITCH_ALIGNMENT),
    HITCH_PROPERTY(multiProcessorCount, MULTIPROCESSOR_COUNT),
    HITCH_PROPERTY(integrated, INTEGRATED),
    HITCH_PROPERTY(canMapHostMemory, CAN_MAP_HOST_MEMORY),
    HITCH_PROPERTY(maxTexture1D, MAXIMUM_TEXTURE1D_WIDTH),
    HITCH_PROPERTY(maxTexture1DMipmap, MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH),
    HITCH_PROPERTY(maxTexture2D[0], MAXIMUM_TEXTURE2D_WIDTH),
    HITCH_PROPERTY(maxTexture2D[1], MAXIMUM_TEXTURE2D_HEIGHT),
    HITCH_PROPERTY(maxTexture2DMipmap[0], MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH),
    HITCH_PROPERTY(maxTexture2DMipmap[1], MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT),
    HITCH_PROPERTY(maxTexture2DLinear[0], MAXIMUM_TEXTURE2D_LINEAR_WIDTH),
    HITCH_PROPERTY(maxTexture2DLinear[1], MAXIMUM_TEXTURE2D_LINEAR_HEIGHT),
    HITCH_PROPERTY(maxTexture2DLinear[2], MAXIMUM_TEXTURE2D_LINEAR_PITCH),
    HITCH_PROPERTY(maxTexture2DGather[0], MAXIMUM_TEXTURE2D_GATHER_WIDTH),
    HITCH_PROPERTY(maxTexture2DGather[1], MAXIMUM_TEXTURE2D_GATHER_HEIGHT),
    HITCH_PROPERTY(maxTexture3D[0], MAXIMUM_TEXTURE3D_WIDTH),
    HITCH_PROPERTY(maxTexture3D[1], MAXIMUM_TEXTURE3D_HEIGHT),
    HITCH_PROPERTY(maxTexture3D[2], MAXIMUM_TEXTURE3D_DEPTH),
    HITCH_PROPERTY(maxTexture3DAlt[0], MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE),
    HITCH_PROPERTY(maxTexture3DAlt[1], MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
    HITCH_PROPERTY(maxTexture3DAlt[2], MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE),
    HITCH_PROPERTY(maxTextureCubemap, MAXIMUM_TEXTURECUBEMAP_WIDTH),
    HITCH_PROPERTY(maxTexture1DLayered[0], MAXIMUM_TEXTURE1D_LAYERED_WIDTH),
    HITCH_PROPERTY(maxTexture1DLayered[1], MAXIMUM_TEXTURE1D_LAYERED_LAYERS),
    HITCH_PROPERTY(maxTexture2DLayered[0], MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
    HITCH_PROPERTY(maxTexture2DLayered[1], MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
    HITCH_PROPERTY(maxTexture2DLayered[2], MAXIMUM_TEXTURE2D_LAYERED_LAYERS),
    HITCH_PROPERTY(maxTextureCubemapLayered[0], MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH),
    HITCH_PROPERTY(maxTextureCubemapLayered[1], MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS),
    HITCH_PROPERTY(maxSurface1D, MAXIMUM_SURFACE1D_WIDTH),
    HITCH_PROPERTY(maxSurface2D[0], MAXIMUM_SURFACE2D_WIDTH),
    HITCH_PROPERTY(maxSurface2D[1], MAXIMUM_SURFACE2D_HEIGHT),
    HITCH_PROPERTY(maxSurface3D[0], MAXIMUM_SURFACE3D_WIDTH),
    HITCH_PROPERTY(maxSurface3D[1], MAXIMUM_SURFACE3D_HEIGHT),
    HITCH_PROPERTY(maxSurface3D[2], MAXIMUM_SURFACE3D_DEPTH),
    HITCH_PROPERTY(maxSurface1DLayered[0], MAXIMUM_SURFACE1D_LAYERED_WIDTH),
    HITCH_PROPERTY(maxSurface1DLayered[1], MAXIMUM_SURFACE1D_LAYERED_LAYERS),
    HITCH_PROPERTY(maxSurface2DLayered[0], MAXIMUM_SURFACE2D_LAYERED_WIDTH),
    HITCH_PROPERTY(maxSurface2DLayered[1], MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
    HITCH_PROPERTY(maxSurface2DLayered[2], MAXIMUM_SURFACE2D_LAYERED_LAYERS),
    HITCH_PROPERTY(maxSurfaceCubemap, MAXIMUM_SURFACECUBEMAP_WIDTH),
    HITCH_PROPERTY(maxSurfaceCubemapLayered[0], MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH),
    HITCH_PROPERTY(maxSurfaceCubemapLayered[1], MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS),
    HITCH_PROPERTY(surfaceAlignment, SURFACE_ALIGNMENT),
    HITCH_PROPERTY(concurrentKernels, CONCURRENT_KERNELS),
    HITCH_PROPERTY(ECCEnabled, ECC_ENABLED),
    HITCH_PROPERTY(pciBusID, PCI_BUS_ID),
    HITCH_PROPERTY(pciDeviceID, PCI_DEVICE_ID),
    HITCH_PROPERTY(pciDomainID, PCI_DOMAIN_ID),
    HITCH_PROPERTY(tccDriver, TCC_DRIVER),
    HITCH_PROPERTY(asyncEngineCount, ASYNC_ENGINE_COUNT),
    HITCH_PROPERTY(unifiedAddressing, UNIFIED_ADDRESSING),
    HITCH_PROPERTY(memoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH),
    HITCH_PROPERTY(l2CacheSize, L2_CACHE_SIZE),
    HITCH_PROPERTY(persistingL2CacheMaxSize, MAX_PERSISTING_L2_CACHE_SIZE),
    HITCH_PROPERTY(maxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR),
    HITCH_PROPERTY(streamPrioritiesSupported, STREAM_PRIORITIES_SUPPORTED),
    HITCH_PROPERTY(globalL1CacheSupported, GLOBAL_L1_CACHE_SUPPORTED),
    HITCH_PROPERTY(localL1CacheSupported, LOCAL_L1_CACHE_SUPPORTED),
    HITCH_PROPERTY(sharedMemPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    HITCH_PROPERTY(regsPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR),
    HITCH_PROPERTY(managedMemory, MANAGED_MEMORY),
    HITCH_PROPERTY(isMultiGpuBoard, MULTI_GPU_BOARD),
    HITCH_PROPERTY(multiGpuBoardGroupID, MULTI_GPU_BOARD_GROUP_ID),
    HITCH_PROPERTY(hostNativeAtomicSupported, HOST_NATIVE_ATOMIC_SUPPORTED),
    HITCH_PROPERTY(pageableMemoryAccess, PAGEABLE_MEMORY_ACCESS),
    HITCH_PROPERTY(concurrentManagedAccess, CONCURRENT_MANAGED_ACCESS),
    HITCH_PROPERTY(computePreemptionSupported, COMPUTE_PREEMPTION_SUPPORTED),
    HITCH_PROPERTY(canUseHostPointerForRegisteredMem, CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
    HITCH_PROPERTY(cooperativeLaunch, COOPERATIVE_LAUNCH),
    HITCH_PROPERTY(sharedMemPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    HITCH_PROPERTY(pageableMemoryAccessUsesHostPageTables,
                   PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES),
    HITCH_PROPERTY(directManagedMemAccessFromHost, DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
    HITCH_PROPERTY(maxBlocksPerMultiProcessor, MAX_BLOCKS_PER_MULTIPROCESSOR),
    HITCH_PROPERTY(accessPolicyMaxWindowSize, MAX_ACCESS_POLICY_WINDOW_SIZE),
    HITCH_PROPERTY(reservedSharedMemPerBlock, RESERVED_SHARED_MEMORY_PER_BLOCK),
};
#undef HITCH_PROPERTY

const char* known(const char* text) {
  return text != nullptr ? text : "unrecognized error code";
}

}  // namespace

cudaError_t get_runtime_version(int* version) {
  if (version == nullptr) return cudaErrorInvalidValue;
  *version = dispatch::version_number(*loader::loaded(Component::runtime));
  return cudaSuccess;
}

const char* get_error_name(cudaError_t code) {
  return known(describe_nvidia_code(CUHITCH_DOMAIN_RUNTIME, code).name);
}

// cudart words a code as the driver does, where both have it.
const char* get_error_string(cudaError_t code) {
  const char* own = describe_nvidia_code(CUHITCH_DOMAIN_RUNTIME, code).message;
  const char* text = nullptr;
  if (own != nullptr) HITCH_RAW(cuGetErrorString, static_cast<CUresult>(code), &text);
  return known(text != nullptr ? text : own);
}

cudaError_t get_entry_point(const char* name, void** address, unsigned long long flags,
                            cudaDriverEntryPointQueryResult* status) {
  return HITCH_RAW(cudaGetDriverEntryPointByVersion, name, address, CUDA_VERSION, flags, status);
}

cudaError_t get_entry_point_per_thread(const char* name, void** address, unsigned long long flags,
                                       cudaDriverEntryPointQueryResult* status) {
  return HITCH_RAW(cudaGetDriverEntryPointByVersion_ptsz, name, address, CUDA_VERSION, flags,
                   status);
}

cudaError_t get_device_properties(cudaDeviceProp* properties, int device) {
  if (properties == nullptr) return cudaErrorInvalidValue;
  cudaDeviceProp found{};
  HITCH_CU_TRY(HITCH_CU(cuDeviceGetName, found.name, sizeof found.name, device));
  HITCH_CU_TRY(HITCH_CU(cuDeviceGetUuid, &found.uuid, device));
  HITCH_CU_TRY(HITCH_CU(cuDeviceTotalMem, &found.totalGlobalMem, device));
  // Only Windows has these.
  HITCH_RAW(cuDeviceGetLuid, found.luid, &found.luidDeviceNodeMask, device);
  for (const Property& property : first_members) {
    int value = 0;
    HITCH_CU_TRY(HITCH_CU(cuDeviceGetAttribute, &value,
                          static_cast<CUdevice_attribute>(property.attribute), device));
    // Every platform of CUDA's is little-endian.
    const std::size_t wide = static_cast<unsigned>(value);
    std::memcpy(reinterpret_cast<char*>(&found) + property.offset, &wide, property.size);
  }
  adapters::fill_later_members(found, device);
  *properties = found;
  return cudaSuccess;
}

cudaError_t enable_peer_access(int peer, unsigned flags) {
  CUcontext context = nullptr;
  HITCH_CU_TRY(require_primary());
  HITCH_CU_TRY(primary_context(peer, context));
  return HITCH_CU(cuCtxEnablePeerAccess, context, flags);
}

cudaError_t disable_peer_access(int peer) {
  CUcontext context = nullptr;
  HITCH_CU_TRY(require_primary());
  HITCH_CU_TRY(primary_context(peer, context));
  return HITCH_CU(cuCtxDisablePeerAccess, context);
}

}  // namespace hitch::runtime
