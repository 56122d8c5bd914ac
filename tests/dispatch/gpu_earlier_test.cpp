// Source for CUDA 11.8, in one program with files that name no release.
#include <cudaTypedefs.h>

#include "dispatch/on_gpu.hpp"

static_assert(CUDA_VERSION == 11080 && CUDART_VERSION == 11080);

namespace {

using Earlier = OnGpu;

TEST_F(Earlier, PropertiesHaveTheMembersThatLaterReleasesDropped) {
  cudaDeviceProp properties{};
  ASSERT_CUDA(cudaGetDeviceProperties(&properties, 0));
  for (const auto& [member, attribute] : {
           std::pair{properties.clockRate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
           {properties.computeMode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
           {properties.cooperativeMultiDeviceLaunch,
            CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH},
           {properties.deviceOverlap, CU_DEVICE_ATTRIBUTE_GPU_OVERLAP},
           {properties.kernelExecTimeoutEnabled, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
           {properties.maxTexture1DLinear, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH},
           {properties.memoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
           {properties.singleToDoublePrecisionPerfRatio,
            CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO},
           {properties.multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
       }) {
    int value = -1;
    ASSERT_CUDA(cuDeviceGetAttribute(&value, attribute, 0));
    EXPECT_EQ(member, value) << attribute;
  }
  EXPECT_GT(properties.clockRate, 100'000);
}

TEST_F(Earlier, AGraphIsMadeAndUpdatedInTheOldForms) {
  int* x = nullptr;
  ASSERT_CUDA(cudaMalloc(reinterpret_cast<void**>(&x), sizeof(int)));
  const auto capture = [&](int byte) {
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_EQ(cudaMemsetAsync(x, 9, sizeof(int), stream), cudaSuccess);
    EXPECT_EQ(cudaMemsetAsync(x, byte, sizeof(int), stream), cudaSuccess);
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    return graph;
  };
  cudaGraph_t first = capture(1);
  std::size_t edges = 0;
  ASSERT_CUDA(cudaGraphGetEdges(first, nullptr, nullptr, &edges));
  EXPECT_EQ(edges, 1U);
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t blamed = nullptr;
  auto result = cudaGraphExecUpdateError;
  ASSERT_CUDA(cudaGraphInstantiate(&executable, first, &blamed, nullptr, 0));
  ASSERT_CUDA(cudaGraphExecUpdate(executable, capture(2), &blamed, &result));
  EXPECT_EQ(result, cudaGraphExecUpdateSuccess);
  ASSERT_CUDA(cudaGraphLaunch(executable, stream));
  ASSERT_CUDA(cudaThreadSynchronize());
  EXPECT_EQ(read<int>(x), 0x02020202);
}

TEST_F(Earlier, AdviceGoesByDeviceNumber) {
  void* memory = nullptr;
  ASSERT_CUDA(cudaMallocManaged(&memory, 4096));
  for (const int device : {0, cudaCpuDeviceId}) {
    int preferred = 7;
    ASSERT_CUDA(cudaMemAdvise(memory, 4096, cudaMemAdviseSetPreferredLocation, device));
    ASSERT_CUDA(cudaMemRangeGetAttribute(&preferred, sizeof preferred,
                                         cudaMemRangeAttributePreferredLocation, memory, 4096));
    EXPECT_EQ(preferred, device);
  }
  ASSERT_CUDA(cudaFree(memory));
}

TEST_F(Earlier, AnEntryPointHasThePrototypeOfTheSource) {
  void* address = nullptr;
  ASSERT_CUDA(cudaGetDriverEntryPoint("cuCtxGetDevice", &address, cudaEnableDefault));
  void* first_form = nullptr;
  ASSERT_CUDA(cuGetProcAddress("cuCtxGetDevice", &first_form, 11000, 0));
  EXPECT_EQ(address, first_form);
  CUdevice device = 7;
  ASSERT_CUDA(reinterpret_cast<PFN_cuCtxGetDevice>(address)(&device));
  EXPECT_EQ(device, 0);
}

}  // namespace
