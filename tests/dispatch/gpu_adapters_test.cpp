// The calls whose arguments or structs differ between the versions, graphs aside.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "dispatch/on_gpu.hpp"
#include "support/process.hpp"

namespace {

TEST_F(OnGpu, DevicePropertiesEqualTheAttributes) {
  cudaDeviceProp got{};
  ASSERT_CUDA(cudaGetDeviceProperties(&got, 0));
  const auto expect = [](auto member, CUdevice_attribute attribute) {
    int value = -2;
    ASSERT_CUDA(cuDeviceGetAttribute(&value, attribute, 0));
    EXPECT_EQ(static_cast<int>(member), value) << "attribute " << attribute;
  };
  expect(got.sharedMemPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  expect(got.regsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  expect(got.warpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  expect(got.maxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  expect(got.maxGridSize[2], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  expect(got.totalConstMem, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  expect(got.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  expect(got.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  expect(got.texturePitchAlignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  expect(got.multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  expect(got.integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
  expect(got.canMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
  expect(got.maxTexture1D, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH);
  expect(got.maxTexture1DMipmap, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH);
  expect(got.maxTexture2D[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH);
  expect(got.maxSurfaceCubemapLayered[1],
         CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS);
  expect(got.surfaceAlignment, CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT);
  expect(got.ECCEnabled, CU_DEVICE_ATTRIBUTE_ECC_ENABLED);
  expect(got.pciBusID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  expect(got.asyncEngineCount, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  expect(got.unifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
  expect(got.memoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  expect(got.l2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  expect(got.maxThreadsPerMultiProcessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  expect(got.sharedMemPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  expect(got.regsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  expect(got.hostNativeAtomicSupported, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED);
  expect(got.concurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  expect(got.cooperativeLaunch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH);
  expect(got.sharedMemPerBlockOptin, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  expect(got.maxBlocksPerMultiProcessor, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  expect(got.reservedSharedMemPerBlock, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  expect(got.memoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  expect(got.clusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
  expect(got.hostNumaId, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID);
  expect(got.gpuPciDeviceID, CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID);

  int count = 0;
  ASSERT_CUDA(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  EXPECT_EQ(got.multiProcessorCount, count);
  CUuuid uuid{};
  ASSERT_CUDA(cuDeviceGetUuid(&uuid, 0));
  EXPECT_EQ(std::memcmp(&got.uuid, &uuid, sizeof uuid), 0);
  int chosen = -1;
  ASSERT_CUDA(cudaChooseDevice(&chosen, &got));
  EXPECT_EQ(chosen, 0);
}

TEST_F(OnGpu, DevicePropertiesEqualThoseOfCuda13ByteForByte) {
  cudaDeviceProp adapted{};
  ASSERT_CUDA(cudaGetDeviceProperties(&adapted, 0));
  // Several runtimes can share a process.
  void* newest =
      dlopen(support::required_variable("CUHITCH_TEST_NEWEST_RUNTIME").c_str(), RTLD_NOW);
  ASSERT_NE(newest, nullptr);
  const auto get = reinterpret_cast<decltype(&cudaGetDeviceProperties)>(
      dlsym(newest, "cudaGetDeviceProperties"));
  cudaDeviceProp direct{};
  ASSERT_CUDA(get(&direct, 0));
  using Words = std::array<int, offsetof(cudaDeviceProp, reserved) / sizeof(int)>;
  Words left{};
  Words right{};
  std::memcpy(left.data(), &adapted, sizeof left);
  std::memcpy(right.data(), &direct, sizeof right);
  for (std::size_t index = 0; index < left.size(); ++index) {
    EXPECT_EQ(left.at(index), right.at(index)) << "at byte " << index * sizeof(int);
  }
}

TEST_F(OnGpu, AContextIsCreatedAndBecomesCurrent) {
  CUdevice device = -1;
  CUcontext made = nullptr;
  CUcontext current = nullptr;
  CUctxCreateParams params{};
  ASSERT_CUDA(cuDeviceGet(&device, 0));
  ASSERT_CUDA(cuCtxCreate(&made, &params, CU_CTX_SCHED_YIELD, device));
  ASSERT_CUDA(cuCtxGetCurrent(&current));
  EXPECT_EQ(current, made);
  unsigned flags = 0;
  ASSERT_CUDA(cuCtxGetFlags(&flags));
  EXPECT_EQ(flags & CU_CTX_SCHED_MASK, static_cast<unsigned>(CU_CTX_SCHED_YIELD));
  ASSERT_CUDA(cuCtxDestroy(made));
}

TEST_F(OnGpu, ADeviceIsSplitIntoSharesThatHoldNoLeftovers) {
  constexpr auto type = CU_DEV_RESOURCE_TYPE_SM;
  std::array<CUdevResource, 4> shares{};
  auto& [whole, current, part, green] = shares;
  // An older driver that the real one only plays has these functions, and gets no adapter.
  if (driver >= 12040) std::memset(shares.data(), 0x5a, sizeof shares);
  CUcontext context = nullptr;
  ASSERT_CUDA(cuCtxGetCurrent(&context));
  ASSERT_CUDA(cuDeviceGetDevResource(0, &whole, type));
  ASSERT_CUDA(cuCtxGetDevResource(context, &current, type));
  int multiprocessors = 0;
  ASSERT_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  EXPECT_EQ(whole.sm.smCount, static_cast<unsigned>(multiprocessors));
  EXPECT_EQ(current.sm.smCount, whole.sm.smCount);

  unsigned count = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx made = nullptr;
  ASSERT_CUDA(cuDevSmResourceSplitByCount(&part, &count, &whole, nullptr, 0, 8));
  ASSERT_CUDA(cuDevResourceGenerateDesc(&description, &part, 1));
  ASSERT_CUDA(cuGreenCtxCreate(&made, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  ASSERT_CUDA(cuGreenCtxGetDevResource(made, &green, type));
  EXPECT_EQ(green.sm.smCount, 8U);
  ASSERT_CUDA(cuGreenCtxDestroy(made));
  for (const CUdevResource& share : shares) EXPECT_NE(share.sm.flags, 0x5a5a5a5aU);
}

TEST_F(OnGpu, APoolOfTheDriverServesAnAllocation) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemoryPool pool = nullptr;
  CUdeviceptr address = 0;
  std::uint64_t used = 0;
  ASSERT_CUDA(cuMemPoolCreate(&pool, &properties));
  ASSERT_CUDA(cuMemAllocFromPoolAsync(&address, 1024, pool, stream));
  ASSERT_CUDA(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  EXPECT_EQ(used, 1024U);
  ASSERT_CUDA(cuMemFreeAsync(address, stream));
  ASSERT_CUDA(cuMemPoolDestroy(pool));
}

TEST_F(OnGpu, ManagedMemoryGoesWhereItIsSent) {
  void* memory = nullptr;
  constexpr std::size_t size = 4096;
  ASSERT_CUDA(cudaMallocManaged(&memory, size, cudaMemAttachGlobal));
  const auto place = [&](cudaMemRangeAttribute attribute) {
    int device = -9;
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    EXPECT_EQ(cudaMemRangeGetAttribute(&device, sizeof device, attribute, memory, size), 0);
    return device;
  };
  ASSERT_CUDA(cudaMemAdvise(memory, size, cudaMemAdviseSetPreferredLocation,
                            {cudaMemLocationTypeDevice, {0}}));
  ASSERT_CUDA(cudaMemPrefetchAsync(memory, size, {cudaMemLocationTypeHost, {0}}, 0, stream));
  EXPECT_EQ(place(cudaMemRangeAttributePreferredLocation), 0);
  EXPECT_EQ(place(cudaMemRangeAttributeLastPrefetchLocation), cudaCpuDeviceId);

  const auto address = reinterpret_cast<CUdeviceptr>(memory);
  ASSERT_CUDA(cuMemAdvise(address, size, CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
                          {CU_MEM_LOCATION_TYPE_HOST, {0}}));
  ASSERT_CUDA(cuMemPrefetchAsync(address, size, {CU_MEM_LOCATION_TYPE_DEVICE, {0}}, 0, stream));
  EXPECT_EQ(place(cudaMemRangeAttributePreferredLocation), cudaCpuDeviceId);
  EXPECT_EQ(place(cudaMemRangeAttributeLastPrefetchLocation), 0);

  cudaPointerAttributes attributes{};
  ASSERT_CUDA(cudaPointerGetAttributes(&attributes, memory));
  EXPECT_EQ(attributes.type, cudaMemoryTypeManaged);
  EXPECT_EQ(attributes.localityDomainOrdinal, -1);
  ASSERT_CUDA(cudaFree(memory));
}

TEST_F(OnGpu, BatchesCopyWhereTheVersionHasThem) {
  EXPECT_EQ(cuhitch_has_function("cudaMemcpyBatchAsync"), runtime >= 12080 ? 1 : 0);
  EXPECT_EQ(cuhitch_has_function("cuMemcpy3DBatchAsync"), 1);
  if (runtime < 12080 || driver < 12080) return;
  void* memory = nullptr;
  ASSERT_CUDA(cudaMalloc(&memory, 5));
  ASSERT_CUDA(cudaMemset(memory, 0, 5));
  ASSERT_CUDA(cudaMemset(memory, 'a', 1));
  const auto address = reinterpret_cast<CUdeviceptr>(memory);
  std::size_t one = 1;
  std::size_t index = 0;

  void* to = static_cast<char*>(memory) + 1;
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  ASSERT_CUDA(cudaMemcpyBatchAsync(&to, &memory, &one, 1, &attributes, &index, 1, stream));

  std::array<CUdeviceptr, 2> ends{address + 2, address + 1};
  CUmemcpyAttributes driver_attributes{};
  driver_attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  ASSERT_CUDA(
      cuMemcpyBatchAsync(ends.data(), &ends[1], &one, 1, &driver_attributes, &index, 1, stream));

  cudaMemcpy3DBatchOp box{};
  box.src.type = box.dst.type = cudaMemcpyOperandTypePointer;
  box.src.op.ptr.ptr = memory;
  box.dst.op.ptr.ptr = static_cast<char*>(memory) + 3;
  box.extent = {1, 1, 1};
  box.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  ASSERT_CUDA(cudaMemcpy3DBatchAsync(1, &box, 0, stream));

  CUDA_MEMCPY3D_BATCH_OP driver_box{};
  driver_box.src.type = driver_box.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  driver_box.src.op.ptr.ptr = address + 3;
  driver_box.dst.op.ptr.ptr = address + 4;
  driver_box.extent = {1, 1, 1};
  driver_box.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  ASSERT_CUDA(cuMemcpy3DBatchAsync(1, &driver_box, 0, stream));

  using Bytes = std::array<char, 5>;
  EXPECT_EQ(read<Bytes>(memory), (Bytes{'a', 'a', 'a', 'a', 'a'}));
  ASSERT_CUDA(cudaFree(memory));
}

TEST_F(OnGpu, TexturesAndSurfacesDescribeThemselves) {
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  ASSERT_CUDA(cudaMallocArray(&resource.res.array.array, &format, 8, 4, cudaArraySurfaceLoadStore));
  cudaTextureDesc texture{};
  texture.filterMode = cudaFilterModeLinear;
  cudaResourceViewDesc view{};
  view.format = cudaResViewFormatFloat1;
  view.width = 8;
  view.height = 4;
  cudaTextureObject_t object = 0;
  cudaSurfaceObject_t surface = 0;
  ASSERT_CUDA(cudaCreateTextureObject(&object, &resource, &texture, &view));
  ASSERT_CUDA(cudaCreateSurfaceObject(&surface, &resource));

  cudaTextureDesc texture_again{};
  ASSERT_CUDA(cudaGetTextureObjectTextureDesc(&texture_again, object));
  EXPECT_EQ(texture_again.filterMode, cudaFilterModeLinear);
  cudaResourceViewDesc view_again{};
  ASSERT_CUDA(cudaGetTextureObjectResourceViewDesc(&view_again, object));
  EXPECT_EQ(view_again.width, 8U);
  std::array<cudaResourceDesc, 2> again{};
  ASSERT_CUDA(cudaGetTextureObjectResourceDesc(again.data(), object));
  ASSERT_CUDA(cudaGetSurfaceObjectResourceDesc(&again[1], surface));
  for (const auto& one : again) EXPECT_EQ(one.res.array.array, resource.res.array.array);
  ASSERT_CUDA(cudaDestroyTextureObject(object));
  ASSERT_CUDA(cudaDestroySurfaceObject(surface));
  ASSERT_CUDA(cudaFreeArray(resource.res.array.array));
}

TEST_F(OnGpu, ACubemapIsSeamlessWhereTheVersionAllows) {
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  ASSERT_CUDA(cudaMalloc3DArray(&resource.res.array.array, &format, {8, 8, 6}, cudaArrayCubemap));
  cudaTextureDesc texture{};
  texture.filterMode = cudaFilterModeLinear;
  texture.normalizedCoords = 1;
  texture.seamlessCubemap = 1;
  cudaTextureObject_t object = 0;
  if (std::min(runtime, driver) < 11060) {
    EXPECT_NE(cudaCreateTextureObject(&object, &resource, &texture, nullptr), cudaSuccess);
    const bool blames_driver = std::strstr(cuhitch_last_error(), "on a driver for") != nullptr;
    EXPECT_EQ(blames_driver, driver < runtime) << cuhitch_last_error();
  } else {
    ASSERT_CUDA(cudaCreateTextureObject(&object, &resource, &texture, nullptr));
    cudaTextureDesc again{};
    ASSERT_CUDA(cudaGetTextureObjectTextureDesc(&again, object));
    EXPECT_EQ(again.seamlessCubemap, 1);
    ASSERT_CUDA(cudaDestroyTextureObject(object));
  }
  ASSERT_CUDA(cudaFreeArray(resource.res.array.array));
}

TEST_F(OnGpu, EntryPointsAreTheDriversOwnOrNull) {
  if (runtime < 11030) {
    EXPECT_EQ(cuhitch_has_function("cudaGetDriverEntryPoint"), 0);
    return;
  }
  void* expected = nullptr;
  ASSERT_CUDA(cuhitch_library_get_symbol(CUHITCH_LIBRARY_DRIVER, "cuMemAlloc_v2", &expected));
  void* address = nullptr;
  auto found = cudaDriverEntryPointSymbolNotFound;
  if (runtime >= 13000 && runtime > driver) {
    // The runtime asks for its own version, which an older driver refuses.
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion("cuMemAlloc", &address, 13000, 0, &found));
    EXPECT_EQ(address, expected);
    return;
  }
  ASSERT_CUDA(cudaGetDriverEntryPoint("cuMemAlloc", &address, cudaEnableDefault, &found));
  EXPECT_EQ(address, expected);
  EXPECT_EQ(found, cudaDriverEntryPointSuccess);
  ASSERT_CUDA(cudaGetDriverEntryPoint("cuNoSuchCall", &address, cudaEnableDefault, &found));
  EXPECT_EQ(address, nullptr);
  EXPECT_EQ(found, cudaDriverEntryPointSymbolNotFound);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

}  // namespace
