// Kernels that need CUDA's headers or its device runtime. Each needs a real GPU.
#include "kernel/driver_test.hpp"
#include "support/process.hpp"

namespace {

using cuhitch::Buffer;
using cuhitch::Module;

using GpuKernel = samples::DriverTest;

constexpr const char* parent_and_child = R"(
__global__ void child(int* x) { x[threadIdx.x] = 7 * threadIdx.x; }
extern "C" __global__ void k(int* x) { child<<<1, 3>>>(x); })";

std::vector<int> run_on_three(const Module& module) {
  const Buffer x = Buffer::from_host(std::vector{1, 1, 1});
  module.kernel("k").launch({}, x);
  return x.to_vector<int>();
}

TEST_F(GpuKernel, LaunchesAKernelWhetherLoadedOrLinked) {
  const cuhitch::Program program = samples::compile(parent_and_child, {}, {"-rdc=true"});
  // The wheels of these releases have no device runtime.
  if (const cuhitch_program_info info = program.info();
      info.nvrtc_major * 100 + info.nvrtc_minor < 1209) {
    try {
      Module::load(program);
    } catch (const cuhitch::Error& error) {
      EXPECT_PRED2(support::contains, error.what(), "needs libcudadevrt.a of CUDA");
      return;
    }
  }
  const std::vector expected{0, 7, 14};
  EXPECT_EQ(run_on_three(Module::load(program)), expected);
  EXPECT_EQ(run_on_three(Module::load_image(program.cubin())), expected);
  const cuhitch::Linker linker = cuhitch::Linker::create();
  linker.add(program);
  EXPECT_EQ(run_on_three(Module::load(linker.link())), expected);
}

TEST_F(GpuKernel, ComputesWithTheStandardHeaders) {
  const Module module = Module::load(samples::compile(R"(
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <cooperative_groups.h>
extern "C" __global__ void k(int* x, const char* text) {
  x[0] = std::isnan(NAN) + std::isinf(INFINITY) + 10 * cooperative_groups::this_thread_block().size();
  x[1] = std::min<int>(strlen(text), std::numeric_limits<signed char>::max());
  x[2] = (strcmp(text, "abd") < 0) + 2 * (memcmp(text, "abb", 3) > 0) + 4 * strncmp(text, "abz", 2);
  memmove(x + 3, x + 2, 2 * sizeof(int));
})"));
  const Buffer x = Buffer::from_host(std::vector{0, 0, 0, 8, 9});
  module.kernel("k").launch({}, x, Buffer::from_host(std::vector{'a', 'b', 'c', '\0'}));
  EXPECT_EQ(x.to_vector<int>(), (std::vector{12, 3, 3, 3, 8}));
}

}  // namespace
