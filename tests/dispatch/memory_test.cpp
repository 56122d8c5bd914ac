#include <array>

#include "dispatch/recorded.hpp"

namespace recorded {
namespace {

CUstream stream() {
  return id<CUstream>(9);
}

TEST(ManagedMemory, IsPlacedByDeviceNumberInTheRuntime) {
  on({11080, 13000}, [] {
    const cudaMemLocation device{cudaMemLocationTypeDevice, {1}};
    const cudaMemLocation host{cudaMemLocationTypeHost, {5}};
    const cudaMemLocation numa{cudaMemLocationTypeHostNuma, {0}};
    EXPECT_TRUE(passed_on(cudaMemAdvise(id(16), 4, cudaMemAdviseSetAccessedBy, device),
                          "cudaMemAdvise(16, 4, 5, 1)"));
    EXPECT_TRUE(passed_on(cudaMemAdvise(id(16), 4, cudaMemAdviseSetReadMostly, numa),
                          "cudaMemAdvise(16, 4, 1, -1)"));
    EXPECT_TRUE(refused(cudaMemAdvise(id(16), 4, cudaMemAdviseSetAccessedBy, numa), "12.2"));
    EXPECT_TRUE(passed_on(cudaMemPrefetchAsync(id(16), 4, host, 0, stream()),
                          "cudaMemPrefetchAsync(16, 4, -1, 9)"));
    EXPECT_TRUE(passed_on(cuhitch_cudaMemPrefetchAsync_ptsz(id(16), 4, device, 0, nullptr),
                          "cudaMemPrefetchAsync_ptsz(16, 4, 1, 0)"));
    EXPECT_EQ(cudaMemPrefetchAsync(id(16), 4, host, 1, stream()), cudaErrorInvalidValue);
  });
}

TEST(ManagedMemory, IsPlacedByDeviceNumberInTheDriver) {
  on({11000, 11000}, [] {
    const CUmemLocation host{CU_MEM_LOCATION_TYPE_HOST, {0}};
    const CUmemLocation negative{CU_MEM_LOCATION_TYPE_DEVICE, {-1}};
    const CUmemLocation numa{CU_MEM_LOCATION_TYPE_HOST_NUMA, {0}};
    EXPECT_TRUE(passed_on(cuMemAdvise(16, 4, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host),
                          "cuMemAdvise(16, 4, 3, -1)"));
    EXPECT_TRUE(passed_on(cuMemPrefetchAsync(16, 4, negative, 0, stream()),
                          "cuMemPrefetchAsync(16, 4, -2, 9)"));
    EXPECT_TRUE(refused(cuMemPrefetchAsync(16, 4, numa, 0, stream()), "12.2"));
  });
}

TEST(ARuntime, AvoidsSymbolsThatItsOlderDriverCannotServe) {
  const auto advise = [] {
    return cudaMemAdvise(id(16), 4, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeDevice, {1}});
  };
  on({12090, 12090}, [&] { EXPECT_TRUE(passed_on(advise(), "cudaMemAdvise_v2(16, 4, 5, 1, 1)")); });
  on({12090, 12000}, [&] { EXPECT_TRUE(passed_on(advise(), "cudaMemAdvise(16, 4, 5, 1)")); });
}

TEST(Batches, GetSomewhereToPutTheIndexOfAFailure) {
  on({12090, 12090}, [] {
    std::size_t size = 3;
    std::size_t index = 0;
    void* to = id(1);
    const void* from = id(2);
    cudaMemcpyAttributes attributes{};
    attributes.flags = 7;
    EXPECT_TRUE(
        passed_on(cudaMemcpyBatchAsync(&to, &from, &size, 4, &attributes, &index, 5, stream()),
                  "cudaMemcpyBatchAsync(1, 2, 3, 4, 7, 0, 5, 9)"));
    cudaMemcpy3DBatchOp copy{};
    copy.flags = 7;
    EXPECT_TRUE(passed_on(cudaMemcpy3DBatchAsync(1, &copy, 2, stream()),
                          "cudaMemcpy3DBatchAsync(1, 7, 2, 9)"));

    CUdeviceptr device_to = 1;
    CUdeviceptr device_from = 2;
    CUmemcpyAttributes driver_attributes{};
    EXPECT_TRUE(passed_on(cuMemcpyBatchAsync(&device_to, &device_from, &size, 4, &driver_attributes,
                                             &index, 5, stream()),
                          "cuMemcpyBatchAsync(1, 2, 3, 4, 0, 0, 5, 9)"));
    CUDA_MEMCPY3D_BATCH_OP driver_copy{};
    EXPECT_TRUE(passed_on(cuMemcpy3DBatchAsync(1, &driver_copy, 2, stream()),
                          "cuMemcpy3DBatchAsync(1, 0, 2, 9)"));
  });
}

TEST(Pools, RefuseMembersThatTheVersionWouldIgnore) {
  on({11080, 12020}, [] {
    cudaMemPool_t pool = nullptr;
    cudaMemPoolProps runtime{};
    runtime.location.id = 1;
    EXPECT_TRUE(passed_on(cudaMemPoolCreate(&pool, &runtime), "cudaMemPoolCreate(1)"));
    runtime.maxSize = 64;
    EXPECT_TRUE(refused(cudaMemPoolCreate(&pool, &runtime), "maxSize needs CUDA 12.2"));

    CUmemPoolProps driver{};
    driver.maxSize = 64;
    EXPECT_TRUE(passed_on(cuMemPoolCreate(&pool, &driver), "cuMemPoolCreate(0)"));
    driver.gpuDirectRDMACapable = 1;
    EXPECT_TRUE(refused(cuMemPoolCreate(&pool, &driver), "gpuDirectRDMACapable needs CUDA 13.4"));
    driver.usage = 2;
    EXPECT_TRUE(refused(cuMemPoolCreate(&pool, &driver), "usage needs CUDA 12.6"));
  });
}

TEST(Textures, KeepSeamlessCubemapOrRefuseIt) {
  for (const int runtime : {11000, 11080, 12090}) {
    on({runtime, 13000}, [&] {
      cudaResourceDesc resource{};
      resource.resType = cudaResourceTypeLinear;
      cudaTextureDesc texture{};
      texture.seamlessCubemap = 1;
      cudaTextureObject_t made = 0;
      const cudaError_t code = cudaCreateTextureObject(&made, &resource, &texture, nullptr);
      const char* call = runtime == 11080 ? "cudaCreateTextureObject_v2(2, 1, 0)"
                                          : "cudaCreateTextureObject(2, 0, 0)";
      EXPECT_TRUE(runtime == 11000 ? refused(code, "11.6") : passed_on(code, call));
      EXPECT_TRUE(
          passed_on(cudaCreateSurfaceObject(&made, &resource), "cudaCreateSurfaceObject(2)"));

      resource.flags = 1;
      EXPECT_TRUE(refused(cudaCreateTextureObject(&made, &resource, &texture, nullptr), "flags"));
      EXPECT_TRUE(refused(cudaCreateSurfaceObject(&made, &resource), "flags"));
    });
  }
}

TEST(Textures, KeepSeamlessCubemapInCudart118UnderAnOlderDriver) {
  const auto create = [] {
    cudaResourceDesc resource{};
    cudaTextureDesc texture{};
    texture.seamlessCubemap = 1;
    cudaTextureObject_t made = 0;
    return cudaCreateTextureObject(&made, &resource, &texture, nullptr);
  };
  on({11080, 11070},
     [&] { EXPECT_TRUE(passed_on(create(), "cudaCreateTextureObject_v2(0, 1, 0)")); });
  on({11080, 11040}, [&] { EXPECT_TRUE(refused(create(), "11.6")); });
}

TEST(Textures, AreDescribedWithZerosInTheNewerMembers) {
  on({11000, 13000}, [] {
    auto texture = dirty<cudaTextureDesc>();
    EXPECT_TRUE(passed_on(cudaGetTextureObjectTextureDesc(&texture, 3),
                          "cudaGetTextureObjectTextureDesc(3)"));
    EXPECT_EQ(texture.sRGB, filled);
    EXPECT_EQ(texture.seamlessCubemap, 0);
    for (const auto get : {cudaGetTextureObjectResourceDesc, cudaGetSurfaceObjectResourceDesc}) {
      auto resource = dirty<cudaResourceDesc>();
      EXPECT_EQ(get(&resource, 3), cudaSuccess);
      EXPECT_EQ(resource.res.linear.desc.x, filled);
      EXPECT_EQ(resource.flags, 0U);
    }
    auto view = dirty<cudaResourceViewDesc>();
    EXPECT_EQ(cudaGetTextureObjectResourceViewDesc(&view, 3), cudaSuccess);
    EXPECT_EQ(view.lastLayer, static_cast<unsigned>(filled));
    EXPECT_EQ(view.reserved[0], 0U);
  });
}

TEST(Semaphores, ReachCuda11WithItsOwnStride) {
  on({11000, 13000}, [] {
    const std::array semaphores{id<cudaExternalSemaphore_t>(1), id<cudaExternalSemaphore_t>(2)};
    std::array<cudaExternalSemaphoreSignalParams, 2> signals{};
    signals[1].params.keyedMutex.key = 5;
    signals[1].flags = 6;
    EXPECT_TRUE(
        passed_on(cudaSignalExternalSemaphoresAsync(semaphores.data(), signals.data(), 2, stream()),
                  "cudaSignalExternalSemaphoresAsync(1, 0, 0, 1, 9) "
                  "cudaSignalExternalSemaphoresAsync(2, 5, 6, 1, 9)"));
    std::array<cudaExternalSemaphoreWaitParams, 2> waits{};
    waits[1].params.keyedMutex.timeoutMs = 5;
    waits[1].flags = 6;
    EXPECT_TRUE(
        passed_on(cudaWaitExternalSemaphoresAsync(semaphores.data(), waits.data(), 2, stream()),
                  "cudaWaitExternalSemaphoresAsync(1, 0, 0, 1, 9) "
                  "cudaWaitExternalSemaphoresAsync(2, 5, 6, 1, 9)"));
  });
}

TEST(ElapsedTime, FallsBackToTheFirstSymbol) {
  on({11000, 12020}, [] {
    float milliseconds = 0;
    EXPECT_TRUE(passed_on(cuEventElapsedTime(&milliseconds, id<CUevent>(1), id<CUevent>(2)),
                          "cuEventElapsedTime(1, 2)"));
    EXPECT_EQ(milliseconds, 1.5F);
  });
}

}  // namespace
}  // namespace recorded
