// The mirror on a real GPU. One program runs under every runtime, and must see the same.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.h>
#include <gtest/gtest.h>

#define ASSERT_CUDA(...) ASSERT_EQ(static_cast<int>(__VA_ARGS__), 0) << cuhitch_last_error()

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (cuInit(0) != CUDA_SUCCESS) GTEST_SKIP() << "there is no GPU";
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_CUDA(cudaFree(nullptr));
    ASSERT_CUDA(cudaStreamCreate(&stream));
    cudaGetLastError();
    ASSERT_CUDA(cuDriverGetVersion(&driver));
    ASSERT_CUDA(cudaRuntimeGetVersion(&runtime));
  }

  void TearDown() override {
    if (stream != nullptr) {
      ASSERT_CUDA(cudaStreamDestroy(stream));
    }
  }

  template <class T>
  static T read(const void* address) {
    T value{};
    EXPECT_EQ(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault), cudaSuccess);
    return value;
  }

  cudaStream_t stream = nullptr;
  int driver = 0;
  int runtime = 0;
};
