#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "dispatch/calls.hpp"
#include "support/process.hpp"

namespace {

using support::contains;
using support::in_fresh_process;

void pin(int32_t library, const char* variable) {
  const std::string path = support::required_variable(variable);
  ASSERT_EQ(cuhitch_library_pin(library, path.c_str()), CUHITCH_OK) << cuhitch_last_error();
}

void with_runtime(const std::function<void()>& scenario) {
  in_fresh_process([&] {
    pin(CUHITCH_LIBRARY_RUNTIME, "CUHITCH_TEST_SMALL_RUNTIME");
    scenario();
  });
}

void with_old_driver(const std::function<void()>& scenario) {
  in_fresh_process([&] {
    pin(CUHITCH_LIBRARY_DRIVER, "CUHITCH_TEST_OLD_DRIVER");
    scenario();
  });
}

void expect_log(const std::function<void()>& scenario, const std::string& lines) {
  const auto run_and_exit = [&] {
    scenario();
    std::exit(0);
  };
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(0), testing::Eq(lines));
}

TEST(NothingInstalled, EachLibraryFailsWithItsCodeAndNamesTheCall) {
  in_fresh_process([] {
    void* address = &address;
    EXPECT_EQ(cudaMallocAsync(&address, 4, nullptr), cudaErrorInsufficientDriver);
    EXPECT_EQ(address, &address);
    EXPECT_PRED2(contains, cuhitch_last_error(), "cudaMallocAsync: needs CUDA runtime 11.2 or");
    EXPECT_EQ(cuInit(0), CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
    EXPECT_PRED2(contains, cuhitch_last_error(), "cuInit: needs a driver for CUDA 11.0 or newer");
    int number = 0;
    EXPECT_EQ(nvrtcVersion(&number, &number), NVRTC_ERROR_INTERNAL_ERROR);
    EXPECT_PRED2(contains, cuhitch_last_error(), "nvrtcVersion: needs NVRTC 11.0 or newer");
    EXPECT_EQ(cuhitch_has_function("cudaMalloc"), 0);
  });
}

TEST(NothingInstalled, GetLastErrorKeepsFailingAndSparesTheFirstMessage) {
  in_fresh_process([] {
    EXPECT_EQ(cudaSetDevice(0), cudaErrorInsufficientDriver);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInsufficientDriver);
    EXPECT_PRED2(contains, cuhitch_last_error(), "cudaSetDevice: ");
    EXPECT_EQ(cudaGetLastError(), cudaErrorInsufficientDriver);
    EXPECT_PRED2(contains, cuhitch_last_error(), "cudaGetLastError: ");
  });
}

TEST(NoRuntime, IsNotTakenForAMachineWithNoDriver) {
  with_old_driver([] { EXPECT_EQ(cudaSetDevice(0), cudaErrorSharedObjectInitFailed); });
}

TEST(NothingInstalled, CodesHaveNamesAndMessages) {
  in_fresh_process([] {
    EXPECT_STREQ(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation");
    EXPECT_PRED2(contains, cudaGetErrorString(cudaErrorInsufficientDriver), "install a newer");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorECCUncorrectable),
                 cuhitch_status_message(cuhitch_status_make(CUHITCH_DOMAIN_DRIVER, 214)));
    EXPECT_STREQ(cudaGetErrorString(cudaErrorArrayIsMapped), "array is mapped");
    EXPECT_STREQ(cudaGetErrorName(static_cast<cudaError_t>(11)), "unrecognized error code");
    EXPECT_STREQ(nvrtcGetErrorString(NVRTC_ERROR_COMPILATION), "NVRTC_ERROR_COMPILATION");
    const char* text = nullptr;
    EXPECT_EQ(cuGetErrorName(CUDA_SUCCESS, &text), CUDA_SUCCESS);
    EXPECT_STREQ(text, "CUDA_SUCCESS");
    EXPECT_EQ(cuGetErrorString(CUDA_ERROR_NOT_INITIALIZED, &text), CUDA_SUCCESS);
    EXPECT_PRED2(contains, text, "call cuInit");
    EXPECT_EQ(cuGetErrorName(static_cast<CUresult>(35), &text), CUDA_SUCCESS);
    EXPECT_STREQ(text, "cudaErrorInsufficientDriver");
    EXPECT_STREQ(cuhitch_last_error(), "");
    EXPECT_EQ(cuGetErrorName(static_cast<CUresult>(11), &text), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(text, nullptr);
    EXPECT_EQ(cuGetErrorName(CUDA_SUCCESS, nullptr), CUDA_ERROR_INVALID_VALUE);
  });
}

TEST(Slots, WorkOnceALibraryTurnsUp) {
  in_fresh_process([] {
    EXPECT_EQ(cudaSetDevice(0), cudaErrorInsufficientDriver);
    pin(CUHITCH_LIBRARY_RUNTIME, "CUHITCH_TEST_SMALL_RUNTIME");
    EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
  });
}

TEST(Slots, PassEveryArgumentOnTheFirstCallAndLater) {
  with_runtime([] {
    for (int round = 0; round < 2; ++round) {
      EXPECT_EQ(cudaLaunchKernel(nullptr, {1, 2, 3}, {4, 5, 6}, nullptr, 7, cudaStreamPerThread),
                cudaSuccess);
    }
  });
}

TEST(Slots, PerThreadTwinsHaveTheirOwnSymbols) {
  with_runtime([] {
    EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
    EXPECT_EQ(cudaStreamQuery_ptsz(nullptr), cudaSuccess);
  });
}

TEST(Slots, ManyThreadsMayMakeTheFirstCallWhileTheLogIsSet) {
  with_runtime([] {
    std::vector<std::thread> threads(8);
    for (std::thread& thread : threads) {
      thread = std::thread([] {
        for (int round = 0; round < 200; ++round) {
          EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
          EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorSharedObjectSymbolNotFound);
          EXPECT_EQ(cudaGetLastError(), cudaErrorSharedObjectSymbolNotFound);
          EXPECT_EQ(cuhitch_log_set(0), CUHITCH_OK);
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
  });
}

TEST(AbsentFunction, NamesTheVersionThatHasItAndWhatWasLoaded) {
  with_old_driver([] {
    EXPECT_EQ(cuhitch_has_function("cuMemAllocAsync"), 0);
    EXPECT_STREQ(cuhitch_last_error(), "");
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAllocAsync(&address, 4, nullptr), CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND);
    EXPECT_PRED2(contains, cuhitch_last_error(),
                 "cuMemAllocAsync: needs a driver for CUDA 11.2 or newer; loaded 11.0 from ");
    EXPECT_PRED2(contains, cuhitch_last_error(), "fake_old_driver");
  });
}

TEST(AbsentFunction, IsBlamedOnTheFileWhenItsVersionShouldHaveIt) {
  with_runtime([] {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorSharedObjectSymbolNotFound);
    EXPECT_PRED2(contains, cuhitch_last_error(), "yet this library lacks it; loaded 13.0 from");
  });
}

TEST(RuntimeError, PeekKeepsOurFailureAndGetClearsIt) {
  with_runtime([] {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorSharedObjectSymbolNotFound);
    EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
    EXPECT_EQ(cudaPeekAtLastError(), cudaErrorSharedObjectSymbolNotFound);
    std::thread([] { EXPECT_EQ(cudaGetLastError(), cudaSuccess); }).join();
    EXPECT_EQ(cudaGetLastError(), cudaErrorSharedObjectSymbolNotFound);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  });
}

TEST(RuntimeError, TheLaterFailureWinsAndOneGetClearsBoth) {
  with_runtime([] {
    cudaDeviceSynchronize();
    cudaSetDevice(9);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    cudaSetDevice(9);
    cudaDeviceSynchronize();
    EXPECT_EQ(cudaGetLastError(), cudaErrorSharedObjectSymbolNotFound);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  });
}

TEST(LastError, ReleasesAndQueriesLeaveItAlone) {
  with_runtime([] {
    EXPECT_EQ(cudaSetDevice(9), cudaErrorInvalidDevice);
    const std::string first = cuhitch_last_error();
    EXPECT_PRED2(contains, first, "cudaSetDevice: failed with cudaErrorInvalidDevice (101): ");
    int made_up = 0;
    EXPECT_EQ(cudaFree(&made_up), cudaErrorInvalidValue);
    EXPECT_EQ(cudaEventDestroy(nullptr), cudaErrorSharedObjectSymbolNotFound);
    EXPECT_EQ(cuCtxDestroy(nullptr), CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
    EXPECT_EQ(nvrtcDestroyProgram(nullptr), NVRTC_ERROR_INTERNAL_ERROR);
    EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
    EXPECT_EQ(cuhitch_last_error(), first);
    EXPECT_EQ(cudaGetLastError(), cudaErrorSharedObjectSymbolNotFound);
  });
}

TEST(InnerCalls, GiveAFailureAndLeaveTheLastErrorAlone) {
  in_fresh_process([] {
    EXPECT_EQ(HITCH_DRIVER(cuInit, 0).failure().status(), CUHITCH_ERROR_LIBRARY_NOT_FOUND);
    pin(CUHITCH_LIBRARY_DRIVER, "CUHITCH_TEST_OLD_DRIVER");
    CUdeviceptr address = 0;
    const auto absent = HITCH_DRIVER(cuMemAllocAsync, &address, 4, nullptr).failure();
    EXPECT_EQ(absent.status(), CUHITCH_ERROR_FUNCTION_NOT_FOUND);
    EXPECT_PRED2(contains, absent.message(), "cuMemAllocAsync needs a driver for CUDA 11.2");
    const auto refused = HITCH_DRIVER(cuMemAlloc, &address, 4).failure();
    EXPECT_STREQ(cuhitch_status_name(refused.status()), "CUDA_ERROR_NOT_INITIALIZED");
    EXPECT_PRED2(contains, refused.message(), "cuMemAlloc failed with CUDA_ERROR_NOT_INITIALIZED");
    EXPECT_STREQ(cuhitch_last_error(), "");
  });
}

// Getting the native stream asks the driver nothing, so only the export can have told of the loss.
void expect_loss_is_known(bool in_own_context, const std::function<int(CUcontext)>& end) {
  in_fresh_process([&] {
    pin(CUHITCH_LIBRARY_DRIVER, "CUHITCH_TEST_DRIVER");
    CUcontext own = nullptr;
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_EQ(in_own_context ? cuCtxCreate(&own, nullptr, 0, 0) : CUDA_SUCCESS, CUDA_SUCCESS);
    cuhitch_stream stream = 0;
    void* native = nullptr;
    ASSERT_EQ(cuhitch_stream_create(0, 0, &stream), CUHITCH_OK);
    EXPECT_NE(cudaDeviceReset(), cudaSuccess);
    EXPECT_NE(cuDevicePrimaryCtxReset(99), CUDA_SUCCESS);
    ASSERT_EQ(cuhitch_stream_get_native(stream, &native), CUHITCH_OK);
    ASSERT_EQ(end(own), 0);
    EXPECT_EQ(cuhitch_stream_get_native(stream, &native), CUHITCH_ERROR_CONTEXT_LOST);
  });
}

TEST(Teardown, ACallThatEndsAContextEndsItsObjectsAndOneThatFailsDoesNot) {
  expect_loss_is_known(false, [](CUcontext) { return cuDevicePrimaryCtxReset(0); });
  expect_loss_is_known(false, [](CUcontext) { return cuDevicePrimaryCtxRelease(0); });
  expect_loss_is_known(true, [](CUcontext own) { return cuCtxDestroy(own); });
  expect_loss_is_known(true, [](CUcontext own) { return cuCtxDetach(own); });
}

TEST(HasFunction, TakesNamesAndSymbolsAndNothingElse) {
  with_old_driver([] {
    EXPECT_EQ(cuhitch_has_function("cuMemAlloc"), 1);
    EXPECT_EQ(cuhitch_has_function("cuMemAlloc_v2"), 1);
    for (const char* name : {"", "cuMemAllo", "fake_fault", static_cast<const char*>(nullptr)}) {
      EXPECT_EQ(cuhitch_has_function(name), 0);
    }
  });
}

TEST(GetSymbol, GivesTheLibrarysOwnAddressOrSaysWhyNot) {
  with_runtime([] {
    void* address = nullptr;
    ASSERT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_RUNTIME, "cudaSetDevice", &address), 0);
    EXPECT_EQ(reinterpret_cast<decltype(&cudaSetDevice)>(address)(9), cudaErrorInvalidDevice);
    EXPECT_STREQ(cuhitch_last_error(), "");
    EXPECT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_RUNTIME, "cudaMalloc", &address),
              CUHITCH_ERROR_FUNCTION_NOT_FOUND);
    EXPECT_EQ(address, nullptr);
    EXPECT_PRED2(contains, cuhitch_last_error(), "no symbol cudaMalloc; loaded 13.0");
    EXPECT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_NVRTC, "nvrtcVersion", &address),
              CUHITCH_ERROR_LIBRARY_NOT_FOUND);
    EXPECT_EQ(cuhitch_library_get_symbol(200, "a", &address), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_RUNTIME, nullptr, &address),
              CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_library_get_symbol(CUHITCH_LIBRARY_RUNTIME, "a", nullptr),
              CUHITCH_ERROR_INVALID_ARGUMENT);
  });
}

TEST(Log, TheVariablePrintsEachCallWithItsArgumentsAndResult) {
  const std::string no_runtime = ") = cudaErrorInsufficientDriver (35)\n";
  const std::string no_driver = ") = CUDA_ERROR_SHARED_OBJECT_INIT_FAILED (303)\n";
  std::string lines = "cuhitch: cudaLaunchKernel(func=0x0, gridDim={1, 2, 3}, blockDim={4, 5, 6}, ";
  lines += "args=0x0, sharedMem=7, stream=0x2" + no_runtime;
  lines += "cuhitch: cudaSetDevice(device=-1" + no_runtime;
  lines += "cuhitch: cuModuleLoad(module=0x0, fname=\"two lines\"" + no_driver;
  lines +=
      "cuhitch: cuModuleLoad(module=0x0, fname=\"" + std::string(80, 'x') + "\"..." + no_driver;
  lines += "cuhitch: cuTexRefSetMipmapLevelBias(hTexRef=0x0, bias=0.5" + no_driver;
  lines += "cuhitch: cudaGetErrorName(error=0) = \"cudaSuccess\"\n";
  const auto scenario = [] {
    support::set_variable("CUHITCH_LOG", "calls");
    cudaLaunchKernel(nullptr, {1, 2, 3}, {4, 5, 6}, nullptr, 7, cudaStreamPerThread);
    cudaSetDevice(-1);
    cuModuleLoad(nullptr, "two\nlines");
    cuModuleLoad(nullptr, std::string(200, 'x').c_str());
    cuTexRefSetMipmapLevelBias(nullptr, 0.5F);
    cudaGetErrorName(cudaSuccess);
  };
  expect_log(scenario, lines);
}

TEST(Log, CanBeTurnedOnAndOffAfterTheFirstCall) {
  const auto scenario = [] {
    pin(CUHITCH_LIBRARY_RUNTIME, "CUHITCH_TEST_SMALL_RUNTIME");
    cudaSetDevice(1);
    cuhitch_log_set(CUHITCH_LOG_CALLS);
    cudaSetDevice(0);
    cudaSetDevice(2);
    cuhitch_log_set(0);
    cudaSetDevice(3);
  };
  expect_log(scenario,
             "cuhitch: cudaSetDevice(device=0) = cudaSuccess (0)\n"
             "cuhitch: cudaSetDevice(device=2) = cudaErrorInvalidDevice (101)\n");
}

TEST(Log, RefusesAnUnknownFlag) {
  EXPECT_EQ(cuhitch_log_set(8), CUHITCH_ERROR_INVALID_ARGUMENT);
}

}  // namespace
