// cudaDeviceProp has a layout for each major: 12 added members at the end, and 13 added more and
// took eight out of the middle.
#include "dispatch/adapters/device_properties.hpp"

#include <array>
#include <cstddef>

#include "dispatch/adapters/limits.hpp"
#include "dispatch/slots.hpp"

namespace hitch::adapters {
namespace {

// The members of CUDA 11 that 13 still has. They lie at the same offsets in 12.
using Old = cuda_11_8::cudaDeviceProp;
static_assert(offsetof(Old, reservedSharedMemPerBlock) ==
              offsetof(cuda_12_9::cudaDeviceProp, reservedSharedMemPerBlock));

struct Run {
  std::size_t old_offset;
  std::size_t new_offset;
  std::size_t size;
};

consteval Run make_run(std::size_t old_first, std::size_t new_first, std::size_t old_last,
                       std::size_t new_last, std::size_t last_size) {
  if (old_last - old_first != new_last - new_first) throw "a member between these two moved";
  return {old_first, new_first, old_last - old_first + last_size};
}

#define HITCH_RUN(first, last)                                                         \
  make_run(offsetof(Old, first), offsetof(cudaDeviceProp, first), offsetof(Old, last), \
           offsetof(cudaDeviceProp, last), sizeof(Old::last))
constexpr std::array kept_members{
    HITCH_RUN(name, maxGridSize),
    HITCH_RUN(totalConstMem, texturePitchAlignment),
    HITCH_RUN(multiProcessorCount, multiProcessorCount),
    HITCH_RUN(integrated, canMapHostMemory),
    HITCH_RUN(maxTexture1D, maxTexture1DMipmap),
    HITCH_RUN(maxTexture2D, maxSurfaceCubemapLayered),
    HITCH_RUN(surfaceAlignment, unifiedAddressing),
    HITCH_RUN(memoryBusWidth, localL1CacheSupported),
    HITCH_RUN(sharedMemPerMultiprocessor, hostNativeAtomicSupported),
    HITCH_RUN(pageableMemoryAccess, cooperativeLaunch),
    HITCH_RUN(sharedMemPerBlockOptin, reservedSharedMemPerBlock),
};
#undef HITCH_RUN

// The members that came after CUDA 11, all of 4 bytes, are the driver's attributes.
struct Attribute {
  std::size_t offset;
  CUdevice_attribute number;
  int if_unknown = 0;
};

#define HITCH_MEMBER(member, attribute) \
  offsetof(cudaDeviceProp, member), CU_DEVICE_ATTRIBUTE_##attribute
constexpr std::array later_members{
    Attribute{HITCH_MEMBER(hostRegisterSupported, HOST_REGISTER_SUPPORTED)},
    Attribute{HITCH_MEMBER(sparseCudaArraySupported, SPARSE_CUDA_ARRAY_SUPPORTED)},
    Attribute{HITCH_MEMBER(hostRegisterReadOnlySupported, READ_ONLY_HOST_REGISTER_SUPPORTED)},
    Attribute{
        HITCH_MEMBER(timelineSemaphoreInteropSupported, TIMELINE_SEMAPHORE_INTEROP_SUPPORTED)},
    Attribute{HITCH_MEMBER(memoryPoolsSupported, MEMORY_POOLS_SUPPORTED)},
    Attribute{HITCH_MEMBER(gpuDirectRDMASupported, GPU_DIRECT_RDMA_SUPPORTED)},
    Attribute{HITCH_MEMBER(gpuDirectRDMAFlushWritesOptions, GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS)},
    Attribute{HITCH_MEMBER(gpuDirectRDMAWritesOrdering, GPU_DIRECT_RDMA_WRITES_ORDERING)},
    Attribute{HITCH_MEMBER(memoryPoolSupportedHandleTypes, MEMPOOL_SUPPORTED_HANDLE_TYPES)},
    Attribute{
        HITCH_MEMBER(deferredMappingCudaArraySupported, DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED)},
    Attribute{HITCH_MEMBER(ipcEventSupported, IPC_EVENT_SUPPORTED)},
    Attribute{HITCH_MEMBER(clusterLaunch, CLUSTER_LAUNCH)},
    Attribute{HITCH_MEMBER(unifiedFunctionPointers, UNIFIED_FUNCTION_POINTERS)},
    Attribute{HITCH_MEMBER(deviceNumaConfig, NUMA_CONFIG)},
    Attribute{HITCH_MEMBER(deviceNumaId, NUMA_ID), -1},
    Attribute{HITCH_MEMBER(mpsEnabled, MPS_ENABLED)},
    Attribute{HITCH_MEMBER(hostNumaId, HOST_NUMA_ID), -1},
    Attribute{HITCH_MEMBER(gpuPciDeviceID, GPU_PCI_DEVICE_ID)},
    Attribute{HITCH_MEMBER(gpuPciSubsystemID, GPU_PCI_SUBSYSTEM_ID)},
    Attribute{HITCH_MEMBER(hostNumaMultinodeIpcSupported, HOST_NUMA_MULTINODE_IPC_SUPPORTED)},
};
#undef HITCH_MEMBER

int ask_driver(const Attribute& attribute, int ordinal) {
  CUdevice device = 0;
  int value = 0;
  const bool is_known = HITCH_RAW(cuDeviceGet, &device, ordinal) == 0 &&
                        HITCH_RAW(cuDeviceGetAttribute, &value, attribute.number, device) == 0;
  return is_known ? value : attribute.if_unknown;
}

void copy_bytes(void* to, std::size_t to_offset, const void* from, std::size_t from_offset,
                std::size_t size) {
  std::memcpy(static_cast<char*>(to) + to_offset, static_cast<const char*>(from) + from_offset,
              size);
}

template <class Older>
cudaError_t get_properties(cudaError_t (*old)(Older*, int), cudaDeviceProp* properties,
                           int device) {
  Older older{};
  const cudaError_t code = old(properties != nullptr ? &older : nullptr, device);
  if (code != cudaSuccess || properties == nullptr) return code;
  std::memset(properties, 0, sizeof *properties);
  for (const Run& run : kept_members) {
    copy_bytes(properties, run.new_offset, &older, run.old_offset, run.size);
  }
  fill_later_members(*properties, device);
  return cudaSuccess;
}

bool lacks_later_member(const cudaDeviceProp& wanted, int device) {
  for (const Attribute& attribute : later_members) {
    int value = 0;
    copy_bytes(&value, 0, &wanted, attribute.offset, sizeof value);
    if (value > 0 && value != ask_driver(attribute, device)) return true;
  }
  return false;
}

template <class Older>
cudaError_t choose_device(cudaError_t (*old)(int*, const Older*), int* device,
                          const cudaDeviceProp* wanted) {
  if (wanted == nullptr) return old(device, nullptr);
  Older older{};
  for (const Run& run : kept_members) {
    copy_bytes(&older, run.old_offset, wanted, run.new_offset, run.size);
  }
  if (const cudaError_t code = old(device, &older)) return code;
  int count = 0;
  if (HITCH_RAW(cuDeviceGetCount, &count) == 0 && count > 1 &&
      lacks_later_member(*wanted, *device)) {
    return unsupported<cudaError_t>(
        "choosing by hostRegisterSupported or a later member needs CUDA 13.0");
  }
  return cudaSuccess;
}

}  // namespace

void fill_later_members(cudaDeviceProp& properties, int device) {
  for (const Attribute& attribute : later_members) {
    const int value = ask_driver(attribute, device);
    copy_bytes(&properties, attribute.offset, &value, 0, sizeof value);
  }
}

cudaError_t get_properties_of_11(cuda_11_8::cudaGetDeviceProperties_fn* old,
                                 cudaDeviceProp* properties, int device) {
  return get_properties(old, properties, device);
}

cudaError_t choose_device_of_11(cuda_11_8::cudaChooseDevice_fn* old, int* device,
                                const cudaDeviceProp* wanted) {
  return choose_device(old, device, wanted);
}

cudaError_t get_properties_of_12(cuda_12_9::cudaGetDeviceProperties_v2_fn* old,
                                 cudaDeviceProp* properties, int device) {
  return get_properties(old, properties, device);
}

cudaError_t choose_device_of_12(cuda_12_9::cudaChooseDevice_fn* old, int* device,
                                const cudaDeviceProp* wanted) {
  return choose_device(old, device, wanted);
}

}  // namespace hitch::adapters
