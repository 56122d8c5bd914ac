// Allocations, copies, fills, arrays and textures.
#include <array>
#include <cstring>
#include <numeric>

#include "transcript.hpp"

using transcript::digest;
using transcript::must;
using transcript::turn;

namespace {

constexpr std::size_t block_size = 16384;
constexpr std::size_t too_much = std::size_t{1} << 50U;
using Bytes = std::array<char, block_size>;

// Memory of each kind, filled with a pattern.
struct Blocks {
  Blocks() {
    must(cudaMalloc(&device, block_size));
    must(cudaMallocHost(&pinned, block_size));
    must(cudaMallocManaged(&managed, block_size));
    contents();
  }

  // Says what the last call made of them, and fills them again.
  std::string contents() {
    Bytes copied{};
    must(cudaDeviceSynchronize());
    must(cuMemcpyDtoH(copied.data(), reinterpret_cast<CUdeviceptr>(device), block_size));
    std::string text;
    unsigned seed = 1;
    for (void* block : {static_cast<void*>(copied.data()), pinned, managed, host}) {
      text += " " + std::to_string(digest(block, block_size));
      for (std::size_t at = 0; at < block_size; ++at)
        static_cast<char*>(block)[at] = static_cast<char>((seed = (seed * 69069) + 1) >> 24U);
    }
    must(cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(device), copied.data(), block_size));
    must(cudaDeviceSynchronize());
    return text;
  }

  Bytes pageable{};
  void* device = nullptr;
  void* pinned = nullptr;
  void* managed = nullptr;
  void* host = pageable.data();
};

void* past(void* address, std::size_t bytes) {
  return address != nullptr ? static_cast<char*>(address) + bytes : nullptr;
}

std::string attributes_of(const void* address) {
  cudaPointerAttributes found{cudaMemoryTypeManaged, 77, &found, &found, {}, {}};
  const cudaError_t code = cudaPointerGetAttributes(&found, address);
  return transcript::joined({code, found.type, found.device, found.devicePointer,
                             found.devicePointer == address, found.hostPointer,
                             found.hostPointer == address, found.localityDomainOrdinal});
}

std::string shape_of(cudaArray_t array) {
  if (array == nullptr) return "none";
  CUDA_ARRAY3D_DESCRIPTOR native{};
  cudaChannelFormatDesc bits{};
  cudaExtent extent{};
  unsigned flags = 0;
  cuArray3DGetDescriptor(&native, reinterpret_cast<CUarray>(array));
  const cudaError_t code = cudaArrayGetInfo(&bits, &extent, &flags, array);
  return transcript::joined({native.Format, native.NumChannels, code, bits.x, bits.y, bits.z,
                             bits.w, bits.f, extent.width, extent.height, extent.depth, flags});
}

std::string settings_of(cudaTextureObject_t object) {
  if (object == 0) return "none";
  CUDA_TEXTURE_DESC texture{};
  CUDA_RESOURCE_DESC resource{};
  cuTexObjectGetTextureDesc(&texture, object);
  cuTexObjectGetResourceDesc(&resource, object);
  resource.res.linear.devPtr = 0;
  return transcript::joined({texture.flags, digest(&texture, sizeof texture),
                             digest(&resource, sizeof resource), cudaDestroyTextureObject(object)});
}

void try_textures(const cudaResourceDesc& resource, const cudaResourceViewDesc* view = nullptr) {
  for (const int choice : {0, 1, 2, 3, 4, 7}) {
    cudaTextureDesc texture{};
    texture.readMode = cudaTextureReadMode(choice & 1);
    texture.filterMode = cudaTextureFilterMode((choice >> 1) & 1);
    if (choice > 3) {
      texture = {{cudaAddressModeBorder, cudaAddressModeMirror, cudaAddressModeClamp},
                 texture.filterMode,
                 texture.readMode,
                 1,
                 {1, 2, 3, 4},
                 1,
                 4,
                 cudaFilterModeLinear,
                 0.5F,
                 1,
                 2,
                 1,
                 0};
    }
    cudaTextureObject_t object = 0;
    TRANSCRIPT_STEP(false, "cudaCreateTextureObject " + std::to_string(choice),
                    cudaCreateTextureObject(&object, &resource, &texture, view),
                    settings_of(object));
  }
}

}  // namespace

SECTION(allocations) {
  Blocks blocks;
  void* const unset = &blocks;
  for (const std::size_t size : {std::size_t{0}, std::size_t{100}, too_much}) {
    void* address = nullptr;
    std::size_t pitch = 0;
    turn({size});
    ALONE(cudaMalloc(&(address = unset), size), address == unset, attributes_of(address));
    ALONE(cudaFreeHost(address));
    ALONE(cudaFree(past(address, 8)));
    ALONE(cudaFree(address));
    ALONE(cudaFree(address));
    ALONE(cudaMalloc(nullptr, size));
    ALONE(cudaMallocAsync(&(address = unset), size, nullptr), address == unset, address);
    ALONE(cudaFreeAsync(address, nullptr));
    ALONE(cudaMallocPitch(&(address = unset), &(pitch = 7), size, 3), address == unset, address,
          pitch);
    ALONE(cudaMallocPitch(&(address = unset), &(pitch = 7), 3, size), address == unset, address,
          pitch);
    ALONE(cudaMallocPitch(&address, nullptr, size, 3));
    cudaPitchedPtr block{unset, 7, 7, 7};
    ALONE(cudaMalloc3D(&block, {100, 3, size}), block.ptr == unset, block.pitch, block.xsize,
          block.ysize);
    if (size == too_much) continue;
    for (const unsigned flags : {0, 1, 2, 3, 4, 8, 16}) {
      unsigned read = 77;
      void* mapped = nullptr;
      turn({size, flags});
      ALONE(cudaMallocManaged(&(address = unset), size, flags), address == unset,
            attributes_of(address));
      ALONE(cudaFree(address));
      ALONE(cudaHostAlloc(&(address = unset), size, flags), address == unset,
            attributes_of(address));
      ALONE(cudaHostGetFlags(&read, address), read);
      ALONE(cudaHostGetDevicePointer(&(mapped = unset), address, flags), mapped, mapped == address);
      ALONE(cudaFree(address));
      ALONE(cudaFreeHost(address));
      ALONE(cudaHostRegister(blocks.host, size, flags & ~4U), attributes_of(blocks.host));
      ALONE(cudaHostRegister(blocks.host, size, 0));
      ALONE(cudaHostUnregister(blocks.host));
    }
  }
  turn({});
  std::size_t free = 0;
  std::size_t total = 0;
  ALONE(cudaMemGetInfo(&free, &total), free != 0, total);
  ALONE(cudaMemGetInfo(nullptr, &total));
  ALONE(cudaMemGetInfo(&free, nullptr));
  int index = 0;
  for (void* address :
       {blocks.device, blocks.pinned, blocks.managed, blocks.host, static_cast<void*>(nullptr)}) {
    cudaPointerAttributes found{};
    cudaIpcMemHandle_t handle{};
    void* opened = nullptr;
    turn({index++});
    ALONE(cudaPointerGetAttributes(&found, past(address, 8)), attributes_of(past(address, 8)));
    ALONE(cudaIpcGetMemHandle(&handle, address));
    ALONE(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess), opened);
    ALONE(cudaIpcCloseMemHandle(blocks.host));
    for (const int device : {0, 999}) {
      const cudaMemLocation place{cudaMemLocationTypeDevice, {device}};
      int value = 77;
      ALONE(cudaMemAdvise(address, 4096, cudaMemAdviseSetPreferredLocation, place));
      ALONE(cudaMemPrefetchAsync(address, 4096, place, 0, nullptr));
      ALONE(cudaMemPrefetchAsync(address, 0, place, 0, nullptr));
      ALONE(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributePreferredLocation, address,
                                     4096),
            value);
    }
  }
}

SECTION(pools) {
  for (const int device : {0, -1, 999}) {
    cudaMemPoolProps settings{};
    settings.allocType = cudaMemAllocationTypePinned;
    settings.location = {cudaMemLocationTypeDevice, {device}};
    settings.handleTypes = cudaMemHandleTypePosixFileDescriptor;
    cudaMemPool_t pool = nullptr;
    cudaMemPool_t other = nullptr;
    std::uint64_t value = 4096;
    void* address = nullptr;
    int file = -1;
    const cudaMemAccessDesc access{settings.location, cudaMemAccessFlagsProtReadWrite};
    cudaMemAccessFlags allowed{};
    turn({device});
    ALONE(cudaDeviceGetDefaultMemPool(&other, device), other);
    ALONE(cudaMemPoolDestroy(other));
    ALONE(cudaMemPoolCreate(&pool, &settings), pool);
    ALONE(cudaDeviceSetMemPool(device, pool));
    ALONE(cudaDeviceGetMemPool(&other, device), other == pool);
    ALONE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &value));
    ALONE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(value = 0)), value);
    ALONE(cudaMemPoolSetAccess(pool, &access, 1));
    ALONE(cudaMemPoolSetAccess(pool, &access, 0));
    ALONE(cudaMemPoolGetAccess(&allowed, pool, &settings.location), allowed);
    ALONE(cudaMallocFromPoolAsync(&address, 0, pool, nullptr), address);
    ALONE(cudaMallocFromPoolAsync(&address, 512, pool, nullptr), attributes_of(address));
    ALONE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value), value);
    ALONE(cudaMemPoolExportToShareableHandle(&file, pool, settings.handleTypes, 0), file >= 0);
    ALONE(cudaFreeAsync(address, nullptr));
    ALONE(cudaMemPoolTrimTo(pool, 0));
    ALONE(cudaMemPoolDestroy(pool));
  }
}

SECTION(copies) {
  Blocks blocks;
  const std::array<void*, 5> ends{blocks.device, blocks.pinned, blocks.managed, blocks.host};
  for (int kind = 0; kind < 6; ++kind) {
    const auto way = cudaMemcpyKind(kind);
    for (std::size_t pair = 0; pair < ends.size() * ends.size(); ++pair) {
      void* to = past(ends[pair / ends.size()], block_size / 2);
      void* from = ends[pair % ends.size()];
      turn({kind, pair / ends.size(), pair % ends.size()});
      ALONE(cudaMemcpy(to, from, 0, way));
      ALONE(cudaMemcpy(to, from, 100, way), blocks.contents());
      ALONE(cudaMemcpyAsync_ptsz(to, from, 100, way, nullptr), blocks.contents());
      ALONE(cudaMemcpy2D_ptds(to, 70, from, 33, 20, 5, way), blocks.contents());
      ALONE(cudaMemcpy2DAsync(to, 70, from, 33, 20, 5, way, nullptr), blocks.contents());
    }
  }
}

SECTION(pitches) {
  Blocks blocks;
  for (const std::size_t pitch : {std::size_t{0}, std::size_t{10}, std::size_t{64}, too_much}) {
    for (const std::size_t height : {0, 1, 3}) {
      for (const auto way : {cudaMemcpyHostToDevice, cudaMemcpyKind(5)}) {
        turn({pitch, height, way});
        ALONE(cudaMemcpy2D(blocks.device, pitch, blocks.pinned, 64, 20, height, way),
              blocks.contents());
        if (pitch == too_much) continue;
        ALONE(cudaMemcpy2DAsync(blocks.device, 64, blocks.pinned, pitch, 20, height, way, nullptr),
              blocks.contents());
      }
      ALONE(cudaMemset2D(blocks.device, pitch, 0x1FE, 20, height), blocks.contents());
      for (const cudaExtent extent :
           {cudaExtent{20, height, 1}, {20, height, 4}, {64, height, 2}, {0, 1, 1}}) {
        for (const std::size_t rows : {0, 3, 5}) {
          turn({pitch, extent.width, height, extent.depth, rows});
          if (pitch == too_much) continue;
          ALONE(cudaMemset3D({blocks.device, pitch, 20, rows}, 7, extent), blocks.contents());
          cudaMemcpy3DParms copy{nullptr,
                                 {},
                                 {blocks.pinned, 128, 128, 8},
                                 nullptr,
                                 {},
                                 {blocks.device, pitch, 0, rows},
                                 extent,
                                 cudaMemcpyDefault};
          ALONE(cudaMemcpy3D(&copy), blocks.contents());
          copy.dstPos = {3, 1, 1};
          ALONE(cudaMemcpy3DAsync(&copy, nullptr), blocks.contents());
        }
      }
    }
  }
}

SECTION(fills_and_peers) {
  Blocks blocks;
  const std::array<void*, 5> ends{blocks.device, blocks.pinned, blocks.managed, blocks.host};
  for (std::size_t end = 0; end < ends.size(); ++end) {
    turn({end});
    ALONE(cudaMemset(ends[end], 0x1FE, 0));
    ALONE(cudaMemset_ptds(ends[end], 0x1FE, 101), blocks.contents());
    ALONE(cudaMemsetAsync(ends[end], -1, 101, cudaStreamPerThread), blocks.contents());
  }
  ALONE(cudaMemset(blocks.device, 0, too_much));
  ALONE(cudaMemcpy(blocks.device, blocks.pinned, too_much, cudaMemcpyHostToDevice));
  for (const int device : {0, -1, 999}) {
    void* to = past(blocks.device, block_size / 2);
    turn({device});
    ALONE(cudaMemcpyPeer(to, device, blocks.device, 0, 0));
    ALONE(cudaMemcpyPeer(to, device, blocks.device, 0, 100), blocks.contents());
    ALONE(cudaMemcpyPeerAsync(to, 0, blocks.device, device, 100, nullptr), blocks.contents());
    cudaMemcpy3DPeerParms copy{nullptr,         {1, 1, 1}, {blocks.device, 64, 64, 8},
                               device,          nullptr,   {},
                               {to, 32, 32, 4}, 0,         {20, 3, 2}};
    ALONE(cudaMemcpy3DPeer(&copy), blocks.contents());
    ALONE(cudaMemcpy3DPeerAsync(&copy, nullptr), blocks.contents());
    copy.extent.depth = 0;
    ALONE(cudaMemcpy3DPeer(&copy));
  }
  cudaStream_t stream = nullptr;
  must(cudaStreamCreate(&stream));
  for (const std::size_t count : {0, 1}) {
    const std::size_t size = 100;
    std::size_t first = 0;
    cudaMemcpyAttributes settings{};
    settings.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    turn({count});
    ALONE(cudaMemcpyBatchAsync(&blocks.device, &blocks.pinned, &size, count, &settings, &first, 1,
                               stream),
          blocks.contents());
    cudaMemcpy3DBatchOp box{{}, {}, {20, 3, 2}, cudaMemcpySrcAccessOrderStream, 0};
    box.src.type = box.dst.type = cudaMemcpyOperandTypePointer;
    box.src.op.ptr = {blocks.pinned, 64, 8, {}};
    box.dst.op.ptr = {blocks.device, 32, 4, {}};
    ALONE(cudaMemcpy3DBatchAsync(count, &box, 0, stream), blocks.contents());
    ALONE(cudaMemcpyBatchAsync(&blocks.device, &blocks.pinned, &size, count, &settings, &first, 0,
                               stream),
          blocks.contents());
    ALONE(cudaMemcpyBatchAsync(&blocks.device, &blocks.pinned, &size, count, &settings, &first, 1,
                               nullptr),
          blocks.contents());
  }
}

// Every kind of channel, with bits that fit it and bits that do not.
SECTION(formats) {
  Blocks blocks;
  const std::vector<std::array<int, 4>> all_bits{
      {8},  {8, 8},           {8, 8, 8},       {8, 8, 8, 8},
      {16}, {16, 16},         {16, 16, 16},    {16, 16, 16, 16},
      {32}, {32, 32, 32, 32}, {10, 10, 10, 2}, {},
      {64}, {8, 16},          {8, 0, 8},       {-8}};
  for (int kind = 0; kind <= cudaChannelFormatKindUnsignedNormalized1010102; ++kind) {
    for (const auto& [x, y, z, w] : all_bits) {
      const cudaChannelFormatDesc bits{x, y, z, w, cudaChannelFormatKind(kind)};
      cudaArray_t array = nullptr;
      turn({kind, x, y, z, w});
      HERE(cudaMallocArray(&array, &bits, 16, 16), shape_of(array));
      if (array == nullptr) continue;
      cudaResourceDesc resource{};
      resource.res.array.array = array;
      try_textures(resource);
      resource.resType = cudaResourceTypeLinear;
      resource.res.linear = {blocks.device, bits, 1024};
      try_textures(resource);
      cudaMemcpy3DParms in{
          nullptr, {}, {blocks.pinned, 512, 0, 16}, array, {}, {}, {16, 16, 1}, cudaMemcpyDefault};
      cudaMemcpy3DParms out{
          array,     {4, 8, 0},        {}, nullptr, {}, {blocks.device, 512, 0, 16},
          {8, 4, 1}, cudaMemcpyDefault};
      HERE(cudaMemcpy3D(&in));
      HERE(cudaMemcpy3D(&out), blocks.contents());
      HERE(cudaMemcpy2DFromArray(blocks.host, 64, array, 0, 0, 16, 4, cudaMemcpyDefault),
           blocks.contents());
      HERE(cudaMemcpy2DFromArray(blocks.host, 64, array, 16, 2, 16, 2, cudaMemcpyDefault),
           blocks.contents());
      HERE(cudaFreeArray(array));
    }
  }
}

SECTION(arrays) {
  Blocks blocks;
  const cudaChannelFormatDesc bits{32, 0, 0, 0, cudaChannelFormatKindFloat};
  const cudaChannelFormatDesc bad_bits{7, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaArray_t array = nullptr;
  for (const unsigned flags : {0, 1, 2, 4, 5, 8, 32, 64, 128, 4096}) {
    for (const cudaExtent size : {cudaExtent{0, 0, 0},
                                  {0, 8, 0},
                                  {8, 0, 0},
                                  {8, 8, 0},
                                  {8, 0, 6},
                                  {8, 8, 6},
                                  {8, 4, 12},
                                  {too_much, 1, 0}}) {
      cudaMipmappedArray_t levels = nullptr;
      turn({flags, size.width, size.height, size.depth});
      HERE(cudaMalloc3DArray(&(array = nullptr), &bits, size, flags), shape_of(array),
           cudaFreeArray(array));
      HERE(cudaMalloc3DArray(&(array = nullptr), &bad_bits, size, flags));
      HERE(cudaMallocArray(&(array = nullptr), &bits, size.width, size.height, flags),
           shape_of(array), cudaFreeArray(array));
      HERE(cudaMallocMipmappedArray(&levels, &bits, size, 2, flags), levels);
      HERE(cudaGetMipmappedArrayLevel(&(array = nullptr), levels, 1), shape_of(array));
      HERE(cudaFreeMipmappedArray(levels));
    }
  }
  must(cudaMallocArray(&array, &bits, 16, 16, cudaArraySurfaceLoadStore));
  for (int kind = 0; kind < 6; ++kind) {
    const auto way = cudaMemcpyKind(kind);
    for (const std::size_t width : {0, 6, 32, 64, 68}) {
      for (const std::size_t height : {1, 16}) {
        turn({kind, width, height});
        must(cudaMemcpy2DToArray(array, 0, 0, blocks.host, 64, 64, 16, cudaMemcpyDefault));
        ALONE(cudaMemcpy2DToArray(array, 0, 0, blocks.pinned, 48, width, height, way));
        ALONE(
            cudaMemcpy2DToArrayAsync(array, 8, 1, blocks.pinned, 128, width, height, way, nullptr));
        ALONE(cudaMemcpy2DFromArray(blocks.pinned, 48, array, 0, 0, width, height, way),
              blocks.contents());
        ALONE(cudaMemcpy2DToArray(nullptr, 0, 0, blocks.pinned, 128, width, height, way));
        cudaMemcpy3DParms copy{
            array, {}, {}, nullptr, {}, {blocks.pinned, 48, 0, 16}, {width / 4, height, 1}, way};
        ALONE(cudaMemcpy3D(&copy), blocks.contents());
        copy.dstArray = array;
        ALONE(cudaMemcpy3D(&copy));
        copy.dstPtr = {};
        ALONE(cudaMemcpy3D(&copy));
        copy.srcArray = nullptr;
        copy.srcPtr = {blocks.pinned, 48, 0, 16};
        ALONE(cudaMemcpy3D(&copy));
      }
    }
  }
  cudaMipmappedArray_t levels = nullptr;
  must(cudaMallocMipmappedArray(&levels, &bits, {16, 16, 0}, 3));
  std::array<cudaResourceDesc, 7> resources{};
  resources[0].res.array = {array};
  resources[1].res.mipmap = {levels};
  resources[2].res.linear = {blocks.device, bits, 1024};
  resources[3].res.pitch2D = {blocks.device, bits, 16, 16, 512};
  resources[5].res.mipmap = {};
  resources[6].res.linear = {blocks.device, bad_bits, 1024};
  for (std::size_t index = 0; index < resources.size(); ++index) {
    cudaResourceDesc& resource = resources[index];
    resource.resType = cudaResourceType(index % 4);
    cudaSurfaceObject_t surface = 0;
    cudaTextureObject_t texture = 0;
    turn({index});
    try_textures(resource);
    for (const auto format : {cudaResViewFormatFloat1, cudaResViewFormatUnsignedChar4}) {
      const cudaResourceViewDesc view{format, 16, 16, 0, 0, 0, 0, 0, {}};
      turn({index, format});
      try_textures(resource, &view);
    }
    ALONE(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
    ALONE(cudaCreateSurfaceObject(&surface, &resource), surface != 0);
    ALONE(cudaDestroySurfaceObject(surface));
  }
}

// An array of integers that a view shows as compressed blocks, or as smaller elements.
SECTION(views) {
  const cudaChannelFormatDesc bits{32, 32, 0, 0, cudaChannelFormatKindUnsigned};
  cudaResourceDesc resource{};
  must(cudaMallocArray(&resource.res.array.array, &bits, 16, 16));
  for (int format = 0; format <= cudaResViewFormatUnsignedBlockCompressed7; ++format) {
    const std::size_t side = format >= cudaResViewFormatUnsignedBlockCompressed1 ? 64 : 16;
    const cudaResourceViewDesc view{cudaResourceViewFormat(format), side, side, 0, 0, 0, 0, 0, {}};
    turn({format});
    try_textures(resource, &view);
  }
  cudaChannelFormatDesc read{};
  cudaArrayMemoryRequirements needed{};
  cudaArraySparseProperties sparse{};
  ALONE(cudaGetChannelDesc(&read, resource.res.array.array), read.x, read.y, read.z, read.f);
  ALONE(cudaGetChannelDesc(&read, nullptr), read.x);
  ALONE(cudaArrayGetSparseProperties(&sparse, resource.res.array.array));
  must(cudaMallocArray(&resource.res.array.array, &bits, 16, 16, cudaArrayDeferredMapping));
  HERE(cudaArrayGetMemoryRequirements(&needed, resource.res.array.array, 0), needed.size,
       needed.alignment);
}
