// The calls that bindings use most.
#include <nvrtc.h>

#include <array>
#include <string>
#include <vector>

#include "dispatch/on_gpu.hpp"
#include "support/process.hpp"
#include "support/temporary_folder.hpp"

namespace {

TEST_F(OnGpu, TheRuntimeIsTheOneThatWasAskedFor) {
  EXPECT_EQ(std::to_string(runtime / 1000) + "." + std::to_string(runtime % 1000 / 10),
            support::required_variable("CUHITCH_TEST_RUNTIME"));
  int seen_by_runtime = 0;
  ASSERT_CUDA(cudaDriverGetVersion(&seen_by_runtime));
  EXPECT_GE(seen_by_runtime, driver);
}

TEST_F(OnGpu, ErrorsAreKeptNamedAndCleared) {
  EXPECT_EQ(cudaSetDevice(999), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidDevice");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_STREQ(cudaGetErrorString(cudaErrorInvalidDevice), "invalid device ordinal");
}

TEST_F(OnGpu, ADeviceIsResetAndTakesFlags) {
  int count = 0;
  int device = -1;
  ASSERT_CUDA(cudaGetDeviceCount(&count));
  ASSERT_CUDA(cudaGetDevice(&device));
  EXPECT_GE(count, 1);
  EXPECT_EQ(device, 0);
  stream = nullptr;
  ASSERT_CUDA(cudaDeviceReset());
  ASSERT_CUDA(cudaSetDeviceFlags(cudaDeviceScheduleYield));
  ASSERT_CUDA(cudaDeviceSynchronize());
  unsigned flags = 0;
  ASSERT_CUDA(cudaGetDeviceFlags(&flags));
  EXPECT_EQ(flags & cudaDeviceScheduleMask, static_cast<unsigned>(cudaDeviceScheduleYield));
}

TEST_F(OnGpu, BytesTravelThroughDevicePinnedAndRegisteredMemory) {
  std::size_t free_size = 0;
  std::size_t total_size = 0;
  ASSERT_CUDA(cudaMemGetInfo(&free_size, &total_size));
  EXPECT_LT(free_size, total_size);

  void* device = nullptr;
  void* pinned = nullptr;
  void* mapped = nullptr;
  std::vector<char> registered(4096, 'x');
  ASSERT_CUDA(cudaMalloc(&device, 8));
  ASSERT_CUDA(cudaMallocHost(&pinned, 8));
  ASSERT_CUDA(cudaHostAlloc(&mapped, 8, cudaHostAllocMapped | cudaHostAllocPortable));
  ASSERT_CUDA(cudaHostRegister(registered.data(), registered.size(), cudaHostRegisterDefault));
  ASSERT_CUDA(cudaMemset(device, 'a', 8));
  ASSERT_CUDA(cudaMemsetAsync(device, 'b', 3, stream));
  ASSERT_CUDA(cudaMemcpyAsync(pinned, device, 8, cudaMemcpyDeviceToHost, stream));
  ASSERT_CUDA(cudaMemcpyAsync(mapped, pinned, 8, cudaMemcpyHostToHost, stream));
  ASSERT_CUDA(cudaStreamSynchronize(stream));
  ASSERT_CUDA(cudaStreamQuery(stream));
  ASSERT_CUDA(cudaMemcpy(registered.data(), mapped, 8, cudaMemcpyDefault));
  EXPECT_EQ(std::string(registered.data(), 9), "bbbaaaaax");
  ASSERT_CUDA(cudaHostUnregister(registered.data()));
  ASSERT_CUDA(cudaFreeHost(mapped));
  ASSERT_CUDA(cudaFreeHost(pinned));
  ASSERT_CUDA(cudaFree(device));
}

TEST_F(OnGpu, PoolsWorkOrSayWhichVersionHasThem) {
  void* first = nullptr;
  if (runtime < 11020) {
    EXPECT_EQ(cuhitch_has_function("cudaMallocAsync"), 0);
    EXPECT_EQ(cudaMallocAsync(&first, 4, stream), 302);
    EXPECT_PRED2(support::contains, cuhitch_last_error(), "11.2");
    EXPECT_EQ(cudaGetLastError(), 302);
    return;
  }
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  cudaMemPool_t usual = nullptr;
  std::uint64_t size = 4096;
  void* second = nullptr;
  ASSERT_CUDA(cudaDeviceGetDefaultMemPool(&usual, 0));
  ASSERT_CUDA(cudaMemPoolCreate(&pool, &properties));
  ASSERT_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &size));
  ASSERT_CUDA(cudaDeviceSetMemPool(0, pool));
  ASSERT_CUDA(cudaMallocAsync(&first, 1024, stream));
  ASSERT_CUDA(cudaMallocFromPoolAsync(&second, 2048, pool, stream));
  ASSERT_CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &size));
  EXPECT_EQ(size, 3072U);
  ASSERT_CUDA(cudaFreeAsync(first, stream));
  ASSERT_CUDA(cudaFreeAsync(second, stream));
  ASSERT_CUDA(cudaDeviceSetMemPool(0, usual));
  ASSERT_CUDA(cudaMemPoolDestroy(pool));
}

TEST_F(OnGpu, EventsGiveOneTimeToBothLibraries) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  ASSERT_CUDA(cudaEventCreate(&start));
  ASSERT_CUDA(cudaEventCreateWithFlags(&end, cudaEventBlockingSync));
  ASSERT_CUDA(cudaEventRecord(start, stream));
  ASSERT_CUDA(cudaEventRecord(end, stream));
  ASSERT_CUDA(cudaEventSynchronize(end));
  float by_runtime = -1;
  float by_driver = -2;
  ASSERT_CUDA(cudaEventElapsedTime(&by_runtime, start, end));
  ASSERT_CUDA(cuEventElapsedTime(&by_driver, start, end));
  EXPECT_EQ(by_runtime, by_driver);
  ASSERT_CUDA(cudaEventDestroy(start));
  ASSERT_CUDA(cudaEventDestroy(end));
}

struct Compiled {
  std::string log;
  std::string ptx;
  std::string cubin;
};

void compile(const char* source, Compiled& out) {
  int major = 0;
  int minor = 0;
  ASSERT_CUDA(nvrtcVersion(&major, &minor));
  EXPECT_GE(major, 11);
  cudaDeviceProp device{};
  ASSERT_CUDA(cudaGetDeviceProperties(&device, 0));
  const std::string arch = "-arch=sm_" + std::to_string((10 * device.major) + device.minor);
  const std::array options{arch.c_str(), "-rdc=true"};
  nvrtcProgram program = nullptr;
  ASSERT_CUDA(nvrtcCreateProgram(&program, source, "k.cu", 0, nullptr, nullptr));
  ASSERT_CUDA(nvrtcCompileProgram(program, options.size(), options.data()));
  const auto fetch = [&](auto get_size, auto get, std::string& text) {
    std::size_t size = 0;
    ASSERT_CUDA(get_size(program, &size));
    text.resize(size);
    ASSERT_CUDA(get(program, text.data()));
  };
  fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog, out.log);
  fetch(nvrtcGetPTXSize, nvrtcGetPTX, out.ptx);
  fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN, out.cubin);
  ASSERT_CUDA(nvrtcDestroyProgram(&program));
}

TEST_F(OnGpu, TwoFilesAreCompiledLinkedLoadedAndRun) {
  Compiled caller;
  Compiled callee;
  ASSERT_NO_FATAL_FAILURE(compile(R"(__device__ int answer; __device__ int twice(int);
      extern "C" __global__ void k() { int unused; answer = twice(21); })",
                                  caller));
  ASSERT_NO_FATAL_FAILURE(compile("__device__ int twice(int x) { return 2 * x; }", callee));
  EXPECT_PRED2(support::contains, caller.log, "unused");
  EXPECT_PRED2(support::contains, caller.ptx, ".entry k");

  const support::TemporaryFolder folder;
  CUlinkState link = nullptr;
  void* image = nullptr;
  std::size_t size = 0;
  ASSERT_CUDA(cuLinkCreate(0, nullptr, nullptr, &link));
  ASSERT_CUDA(cuLinkAddData(link, CU_JIT_INPUT_CUBIN, caller.cubin.data(), caller.cubin.size(),
                            "caller", 0, nullptr, nullptr));
  ASSERT_CUDA(cuLinkAddFile(link, CU_JIT_INPUT_CUBIN, folder.write("callee", callee.cubin).c_str(),
                            0, nullptr, nullptr));
  ASSERT_CUDA(cuLinkComplete(link, &image, &size));
  std::array<CUmodule, 2> modules{};
  ASSERT_CUDA(cuModuleLoadData(modules.data(), image));
  ASSERT_CUDA(
      cuModuleLoad(&modules[1], folder.write("all", {static_cast<char*>(image), size}).c_str()));
  ASSERT_CUDA(cuLinkDestroy(link));
  for (CUmodule module : modules) {
    CUfunction kernel = nullptr;
    CUdeviceptr global = 0;
    int answer = 0;
    ASSERT_CUDA(cuModuleGetFunction(&kernel, module, "k"));
    ASSERT_CUDA(cuModuleGetGlobal(&global, &size, module, "answer"));
    ASSERT_CUDA(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    ASSERT_CUDA(cuMemcpyDtoH(&answer, global, size));
    EXPECT_EQ(answer, 42);
    ASSERT_CUDA(cuModuleUnload(module));
  }
}

}  // namespace
