// The mirror's other libraries, in a program that links only cuhitch.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <nvml.h>

#include <array>
#include <cmath>
#include <cuhitch/cuhitch.hpp>
#include <numeric>
#include <vector>

#include "dispatch/on_gpu.hpp"
#include "support/process.hpp"

namespace {

using cuhitch::Buffer;
using Floats = std::vector<float>;

template <class T = float>
T* pointer(const Buffer& buffer) {
  return static_cast<T*>(buffer.info().device_address);
}

class Library : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    for (const char* function :
         {"cublasCreate", "cufftPlan1d", "curandGenerate", "nvJitLinkCreate"}) {
      if (!IsSkipped() && cuhitch_has_function(function) == 0)
        GTEST_SKIP() << "nothing here has " << function;
    }
  }
};

TEST_F(Library, MultipliesMatrices) {
  const Buffer a = Buffer::from_host(Floats{1, 2, 3, 4});
  const Buffer b = Buffer::from_host(Floats{5, 6, 7, 8});
  const Buffer c = Buffer::from_host(Floats{0, 0, 0, 0});
  const float one = 1;
  cublasHandle_t blas = nullptr;
  ASSERT_CUDA(cublasCreate(&blas));
  ASSERT_CUDA(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, pointer(a), 2, pointer(b),
                          2, &one, pointer(c), 2));
  EXPECT_EQ(c.to_vector<float>(), (Floats{23, 34, 31, 46}));
  ASSERT_CUDA(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, pointer(a), CUDA_R_32F, 2,
                           pointer(b), CUDA_R_32F, 2, &one, pointer(c), CUDA_R_32F, 2, CUDA_R_32F,
                           CUBLAS_GEMM_DEFAULT));
  ASSERT_CUDA(cublasDestroy(blas));

  cublasLtHandle_t light = nullptr;
  cublasLtMatmulDescOpaque_t operation{};
  cublasLtMatrixLayoutOpaque_t layout{};
  ASSERT_CUDA(cublasLtCreate(&light));
  ASSERT_CUDA(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  ASSERT_CUDA(cublasLtMatrixLayoutInit(&layout, CUDA_R_32F, 2, 2, 2));
  ASSERT_CUDA(cublasLtMatmul(light, &operation, &one, pointer(a), &layout, pointer(b), &layout,
                             &one, pointer(c), &layout, pointer(c), &layout, nullptr, nullptr, 0,
                             nullptr));
  EXPECT_EQ(c.to_vector<float>(), (Floats{69, 102, 93, 138}));
  ASSERT_CUDA(cublasLtDestroy(light));
}

TEST_F(Library, TransformsASignal) {
  const Buffer signal = Buffer::from_host(Floats{1, 0, 2, 0, 3, 0, 4, 0});
  cufftHandle plan = 0;
  ASSERT_CUDA(cufftPlan1d(&plan, 4, CUFFT_C2C, 1));
  ASSERT_CUDA(cufftExecC2C(plan, pointer<cufftComplex>(signal), pointer<cufftComplex>(signal),
                           CUFFT_FORWARD));
  EXPECT_EQ(signal.to_vector<float>(), (Floats{10, 0, -2, 2, -2, 0, -2, -2}));
  ASSERT_CUDA(cufftDestroy(plan));
}

TEST_F(Library, DrawsTheNumbersThatTheHostGeneratorDoes) {
  Floats expected(4096);
  const Buffer drawn = Buffer::from_host(expected);
  curandGenerator_t on_device = nullptr;
  curandGenerator_t on_host = nullptr;
  ASSERT_CUDA(curandCreateGenerator(&on_device, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  ASSERT_CUDA(curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  ASSERT_CUDA(curandGenerateUniform(on_device, pointer(drawn), expected.size()));
  ASSERT_CUDA(curandGenerateUniform(on_host, expected.data(), expected.size()));
  EXPECT_EQ(drawn.to_vector<float>(), expected);
  EXPECT_NEAR(std::accumulate(expected.begin(), expected.end(), 0.0) / 4096, 0.5, 0.02);
}

TEST_F(Library, NamesTheDeviceAsTheRuntimeDoes) {
  cudaDeviceProp properties{};
  std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE> text{};
  nvmlDevice_t device = nullptr;
  ASSERT_CUDA(cudaGetDeviceProperties(&properties, 0));
  ASSERT_CUDA(nvmlInit());
  ASSERT_CUDA(nvmlDeviceGetHandleByIndex(0, &device));
  ASSERT_CUDA(nvmlDeviceGetName(device, text.data(), text.size()));
  EXPECT_STREQ(text.data(), properties.name);
  nvmlMemory_v2_t memory{};
  memory.version = nvmlMemory_v2;
  ASSERT_CUDA(nvmlDeviceGetMemoryInfo_v2(device, &memory));
  EXPECT_GE(memory.total, properties.totalGlobalMem);
  ASSERT_CUDA(nvmlShutdown());
}

TEST_F(Library, OptimizesTwoFilesAsOne) {
  const auto piece = [](const char* source) {
    return cuhitch::compile(source, {.options = {"-dlto", "-rdc=true"}});
  };
  const auto caller = piece(R"(__device__ float scaled(float, float);
      extern "C" __global__ void k(float* x, float by) { x[threadIdx.x] = scaled(x[threadIdx.x], by); })");
  const auto called = piece("__device__ float scaled(float x, float by) { return x * by; }");
  const std::string arch = caller.info().arch;
  for (const bool is_named : {false, true}) {
    const auto linker =
        is_named ? cuhitch::Linker::create_for_arch(arch) : cuhitch::Linker::create();
    linker.add(caller);
    linker.add(called);
    const Buffer x = Buffer::from_host(Floats{1, 2, 3});
    // The integer must become a float, which takes the kernel's types.
    cuhitch::Module::load(linker.link()).kernel("k").launch({.block = {3}}, x, 2);
    EXPECT_EQ(x.to_vector<float>(), (Floats{2, 4, 6}));
  }
  const Buffer x = Buffer::from_host(Floats{1});
  cuhitch::Module::load(piece(R"(extern "C" __global__ void k(float* x) { *x = 5; })"))
      .kernel("k")
      .launch({}, x);
  EXPECT_EQ(x.to_vector<float>(), Floats{5});
}

TEST(NoLibrary, GivesItsOwnCodeAndOurReason) {
  const auto says = [](const char* pin) { return support::contains(cuhitch_last_error(), pin); };
  cublasHandle_t blas = nullptr;
  EXPECT_EQ(cublasCreate(&blas), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_TRUE(says("CUHITCH_CUBLAS"));
  cufftHandle plan = 0;
  EXPECT_EQ(cufftCreate(&plan), CUFFT_SETUP_FAILED);
  EXPECT_TRUE(says("CUHITCH_CUFFT"));
  curandGenerator_t generator = nullptr;
  EXPECT_EQ(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT),
            CURAND_STATUS_INITIALIZATION_FAILED);
  EXPECT_TRUE(says("CUHITCH_CURAND"));
  EXPECT_EQ(nvmlInit(), NVML_ERROR_LIBRARY_NOT_FOUND);
  EXPECT_TRUE(says("CUHITCH_NVML"));
  EXPECT_EQ(cublasLtGetVersion(), 0U);
}

}  // namespace
