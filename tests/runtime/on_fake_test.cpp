// What one real GPU cannot show of the built-in runtime: several devices, old drivers and faults.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.h>
#include <gtest/gtest.h>

#include <array>
#include <thread>
#include <vector>

#include "fakes/controls.hpp"
#include "support/process.hpp"

namespace {

using support::contains;
using support::in_fresh_process;

int current_device() {
  int device = -1;
  EXPECT_EQ(cudaGetDevice(&device), cudaSuccess);
  return device;
}

void expect_round_trip() {
  void* block = nullptr;
  const std::array<char, 4> sent{1, 2, 3, 4};
  std::array<char, 4> received{};
  ASSERT_EQ(cudaMalloc(&block, sent.size()), cudaSuccess) << cuhitch_last_error();
  EXPECT_EQ(cudaMemcpy(block, sent.data(), sent.size(), cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT_EQ(cudaMemcpy(received.data(), block, sent.size(), cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_EQ(received, sent);
  EXPECT_EQ(cudaFree(block), cudaSuccess);
}

TEST(Builtin, MakesAContextOnlyOnTheDeviceThatIsUsed) {
  in_fresh_process([] {
    int count = 0;
    cudaDeviceProp properties{};
    EXPECT_EQ(cudaGetDeviceCount(&count), cudaSuccess);
    EXPECT_EQ(count, 3);
    EXPECT_EQ(cudaGetDeviceProperties(&properties, 2), cudaSuccess) << cuhitch_last_error();
    EXPECT_EQ(properties.major, 9);
    EXPECT_EQ(current_device(), 0);
    EXPECT_EQ(FAKE(fake_live_contexts)(), 0);
    EXPECT_EQ(cudaSetDevice(2), cudaSuccess);
    expect_round_trip();
    EXPECT_EQ(FAKE(fake_live_contexts)(), 1);
  });
}

TEST(Builtin, EachThreadHasItsOwnDeviceAndLastError) {
  in_fresh_process([] {
    EXPECT_EQ(cudaSetDevice(3), cudaErrorInvalidDevice);
    std::vector<std::jthread> threads;
    threads.reserve(9);
    for (int index = 0; index < 9; ++index) {
      threads.emplace_back([device = index % 3] {
        EXPECT_EQ(cudaSetDevice(device), cudaSuccess);
        EXPECT_EQ(cuCtxSetCurrent(nullptr), CUDA_SUCCESS);
        expect_round_trip();
        EXPECT_EQ(current_device(), device);
        EXPECT_EQ(cudaGetLastError(), cudaSuccess);
      });
    }
    threads.clear();
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    for (int device = 0; device < 3; ++device) cuDevicePrimaryCtxRelease(device);
    EXPECT_EQ(FAKE(fake_live_contexts)(), 0) << "it holds one reference to each";
  });
}

TEST(Builtin, FollowsAndHoldsAPrimaryContextThatAnotherLibraryMadeCurrent) {
  in_fresh_process([] {
    CUcontext context = nullptr;
    EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
    EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, 1), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxPushCurrent(context), CUDA_SUCCESS);
    expect_round_trip();
    EXPECT_EQ(current_device(), 1);
    EXPECT_EQ(cuCtxPopCurrent(&context), CUDA_SUCCESS);
    EXPECT_EQ(cuDevicePrimaryCtxRelease(1), CUDA_SUCCESS);
    EXPECT_EQ(current_device(), 0);
    EXPECT_EQ(FAKE(fake_live_contexts)(), 2);
  });
}

TEST(Builtin, PassesOverADeviceThatAnotherProcessHoldsUnlessItWasChosen) {
  in_fresh_process([] {
    FAKE(fake_fail_call)("cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_INVALID_DEVICE);
    expect_round_trip();
    EXPECT_EQ(current_device(), 1);
    FAKE(fake_fail_call)("cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_DEVICE_UNAVAILABLE);
    EXPECT_EQ(cudaSetDevice(0), cudaErrorDevicesUnavailable);
    EXPECT_EQ(current_device(), 1);
  });
}

TEST(Builtin, AResetEndsTheFlatApisObjectsAndTheNextCallStartsAnew) {
  in_fresh_process([] {
    cuhitch_stream stream = 0;
    EXPECT_EQ(cudaSetDevice(1), cudaSuccess);
    ASSERT_EQ(cuhitch_stream_create(0, 0, &stream), CUHITCH_OK);
    FAKE(fake_fault)(CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
    EXPECT_NE(cuhitch_stream_synchronize(stream), CUHITCH_OK);
    expect_round_trip();
    EXPECT_EQ(current_device(), 1);
  });
}

TEST(Builtin, AKernelOfNvccIsRefusedAndIsTheLastError) {
  in_fresh_process([] {
    void* address = nullptr;
    EXPECT_EQ(cuhitch_has_function("cudaMalloc"), 1);
    EXPECT_EQ(cuhitch_has_function("cudaLaunchKernel"), 0);
    EXPECT_EQ(cudaLaunchKernel(&address, {}, {}, nullptr, 0, nullptr),
              cudaErrorSharedObjectSymbolNotFound);
    EXPECT_PRED2(contains, cuhitch_last_error(), "cudaLaunchKernel: needs NVIDIA's cudart");
    EXPECT_EQ(cudaGetLastError(), cudaErrorSharedObjectSymbolNotFound);
    for (const char* soname : {"libcudart.so.11.0", "libcudart.so.13"}) {
      EXPECT_NE(
          cuhitch_library_bind(soname, "__cudaRegisterFatBinary", CUHITCH_SHAPE_OWN, &address),
          CUHITCH_OK);
      EXPECT_PRED2(contains, cuhitch_last_error(), "needs NVIDIA's cudart");
      EXPECT_PRED2(contains, cuhitch_last_error(), "remove that setting");
    }
  });
}

TEST(Builtin, GivesTheAddressesOfItsOwnFunctionsAlone) {
  in_fresh_process([] {
    void* address = nullptr;
    int count = 0;
    ASSERT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_RUNTIME, "cudaGetDeviceCount", &address),
              CUHITCH_OK);
    EXPECT_EQ(reinterpret_cast<decltype(&cudaGetDeviceCount)>(address)(&count), cudaSuccess);
    EXPECT_EQ(count, 3);
    for (const char* symbol : {"cudaLaunchKernel", "cuInit", "malloc"}) {
      EXPECT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_RUNTIME, symbol, &address),
                CUHITCH_ERROR_FUNCTION_NOT_FOUND);
    }
  });
}

TEST(Builtin, OnDriver450LacksOnlyWhatThatDriverLacks) {
  in_fresh_process([] {
    support::set_variable("CUHITCH_DRIVER", support::required_variable("CUHITCH_TEST_OLD_DRIVER"));
    int version = 0;
    void* address = nullptr;
    expect_round_trip();
    EXPECT_EQ(cudaRuntimeGetVersion(&version), cudaSuccess);
    EXPECT_EQ(version, 11000);
    EXPECT_EQ(cuhitch_has_function("cudaMallocAsync"), 0);
    EXPECT_EQ(cudaMallocAsync(&address, 8, nullptr), cudaErrorSharedObjectSymbolNotFound);
    EXPECT_PRED2(contains, cuhitch_last_error(), "cudaMallocAsync: needs a driver for CUDA 11.2");
  });
}

TEST(Builtin, SaysWhichArgumentAnOlderDriverCannotTake) {
  in_fresh_process([] {
    support::set_variable("FAKE_CUDA_VERSION", "12000");
    cudaMemPool_t pool = nullptr;
    cudaMemPoolProps settings{};
    settings.maxSize = 4096;
    EXPECT_EQ(cudaMemPoolCreate(&pool, &settings), cudaErrorNotSupported);
    EXPECT_PRED2(contains, cuhitch_last_error(), "maxSize");
    EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  });
}

TEST(Builtin, EveryCallReportsThatThereIsNoDevice) {
  in_fresh_process([] {
    support::set_variable("FAKE_CUDA_INIT_RESULT", "100");
    int count = 0;
    EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorNoDevice);
    EXPECT_EQ(cudaGetLastError(), cudaErrorNoDevice);
    EXPECT_EQ(cudaGetLastError(), cudaErrorNoDevice);
    EXPECT_EQ(cudaFree(nullptr), cudaErrorNoDevice);
  });
}

}  // namespace
