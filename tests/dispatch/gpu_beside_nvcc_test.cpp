// With -cudart shared, nvcc's code and the mirror use one runtime.
#include "dispatch/on_gpu.hpp"

extern "C" void launch_by_nvcc(int* x, int threads);

namespace {

using BesideNvcc = OnGpu;

TEST_F(BesideNvcc, AFailedLaunchReachesOurLastError) {
  void* x = nullptr;
  ASSERT_CUDA(cudaMalloc(&x, sizeof(int)));
  launch_by_nvcc(static_cast<int*>(x), 1);
  ASSERT_CUDA(cudaGetLastError());
  EXPECT_EQ(read<int>(x), 7);
  launch_by_nvcc(static_cast<int*>(x), 4096);
  EXPECT_NE(cudaGetLastError(), cudaSuccess);
}

}  // namespace
