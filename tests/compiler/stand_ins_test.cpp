#include "source/stand_ins.hpp"

#include "compiler/with_nvrtc.hpp"

namespace with_nvrtc {
namespace {

using Names = std::vector<std::string>;

constexpr const char* c_uses = R"(
static_assert(sizeof(uint8_t) == 1 && sizeof(std::int16_t) == 2 && sizeof(uint32_t) == 4, "");
static_assert(sizeof(std::uint64_t) == 8 && sizeof(uintptr_t) == sizeof(std::size_t), "");
static_assert(int8_t(-1) < 0 && UINT32_MAX == uint32_t(-1) && INT64_MIN < 0 && SIZE_MAX == size_t(-1), "");
static_assert(INT_MAX == 0x7fffffff && UINT_MAX == ~0U && LONG_MAX == long(~0UL >> 1), "");
static_assert(CHAR_BIT == 8 && (CHAR_MIN < 0) == (char(-1) < 0) && UINT64_C(1) << 40 != 0, "");
static_assert(FLT_MAX == 0x1.fffffep127F && FLT_MIN == 0x1p-126F && FLT_EPSILON == 0x1p-23F, "");
static_assert(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_EPSILON == 0x1p-52, "");
static_assert(M_PI == 0x1.921fb54442d18p1 && M_SQRT2 == 0x1.6a09e667f3bcdp0, "");
struct Pair { char a; double b; };
static_assert(offsetof(Pair, b) == 8, "");
extern "C" __global__ void uses(float* p, char* text, uint n) {
  assert(p != NULL);
  p[0] = std::sqrt(p[1]) + std::abs(p[2]) + std::isnan(NAN) + std::pow(p[3], 2.0F) - INFINITY;
  std::memcpy(text, p, strlen(text) + memcmp(text, p, n));
  std::printf("%" PRIu64 "\n", uint64_t(n));
}
)";

constexpr const char* cpp_uses = R"(
static_assert(std::is_same<std::remove_const_t<const int>, int>::value, "");
static_assert(std::numeric_limits<int>::max() == INT_MAX && std::max(2, 3) == std::clamp(9, 1, 3), "");
extern "C" __global__ void more(float* p) {
  std::array<float, 2> both{p[0], p[1]};
  std::swap(both[0], both[1]);
  std::pair<float, int> pair{std::move(both[0]), std::min(1, 2)};
  p[0] = pair.first + std::numeric_limits<float>::infinity() + std::get<0>(std::make_tuple(1.0F));
}
)";

Names c_names() {
  Names names;
  for (const std::string_view name : hitch::source::stand_in_names()) {
    if (!hitch::source::stand_in_needs_cccl(name)) names.emplace_back(name);
  }
  return names;
}

std::string including(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += "#include <" + name + ">\n";
  return text;
}

void expect_clean(const std::string& source) {
  EXPECT_EQ(build(source, {.arch = "compute_80"}).log(), "") << source;
}

NVRTC_TEST(StandIns, GiveTheUsualNamesInAnyOrderWithCudasHeaders) {
  const std::string c = including(c_names());
  const std::string cpp =
      including({"type_traits", "limits", "array", "utility", "tuple", "algorithm"});
  const std::string cuda =
      including({"cuda.h", "cuda_fp16.h", "cuda_bf16.h", "cooperative_groups.h", "mma.h",
                 "cuda/std/limits", "cuda/std/cmath", "cuda/std/cstdint", "cuda/std/complex"});
  expect_clean(c + cpp + cuda + c_uses + cpp_uses);
  expect_clean(cuda + cpp + c + c_uses + cpp_uses);
}

NVRTC_TEST(StandIns, ForCNeedNoneOfCudasHeaders) {
  folder.write("moved/include/cuda_fp16.h", "");
  pin_a_copy(folder);
  hide_the_machines_cuda(folder);
  expect_clean(including(c_names()) + c_uses + "static_assert(HUGE_VALF > FLT_MAX, \"\");");
  EXPECT_PRED2(contains, build_error("#include <limits>").what(), "needs CCCL's headers");
}

NVRTC_TEST(StandIns, EachCompilesAlone) {
  for (const std::string& name : c_names()) expect_clean(including({name}));
  expect_clean("#include <cuda.h>\n" + storing("sizeof(CUdeviceptr)"));
}

NVRTC_TEST(StandIns, GiveTheMathConstantsWithNoIncludeAsNvccDoes) {
  EXPECT_TRUE(stores(build(storing("INFINITY > 1e38F ? M_PI * 10000 : 0")), 31415));
  EXPECT_TRUE(stores(build("constexpr int M_PI = 70001;\n" + storing("M_PI")), 70001));
}

NVRTC_TEST(StandIns, FollowNdebugAsItStandsAtEachInclude) {
  const auto asserts = [](const std::string& first, const Names& options) {
    const std::string rest = "#include <cassert>\n__global__ void k(int* x) { assert(*x > 0); }";
    return contains(build(first + rest, {.options = options}).ptx(), "__assertfail");
  };
  EXPECT_TRUE(asserts("", {}));
  EXPECT_FALSE(asserts("#include <cassert>\n#define NDEBUG\n", {}));
  EXPECT_TRUE(asserts("#undef NDEBUG\n", {"-DNDEBUG"}));
}

NVRTC_TEST(StandIns, GiveAtomicsThatWorkOnlyWhereTheyHaveTheHostsLayout) {
  const std::string kernel =
      "#include <atomic>\n__global__ void k(std::atomic<TYPE>* a) { a->fetch_add(1); }";
  EXPECT_PRED2(
      contains,
      build(kernel + "__device__ void f(std::atomic_int& a) { std::atomic<int> b{1}; a = b + 1; }",
            {.options = {"-DTYPE=int"}})
          .ptx(),
      "atom.");
  EXPECT_PRED2(contains, build_error(kernel, {.options = {"-DTYPE=char"}}).log(), "has no member");
}

NVRTC_TEST(StandIns, LetCommonFilesOfKernelsCompile) {
  expect_clean(
      "#include <cublas_v2.h>\n#include <vector>\n__global__ void k(uint* x, half*) { *x = 1; }");
  expect_clean(
      "#include <thrust/complex.h>\n"
      "__global__ void k(thrust::complex<float>* z) { *z *= thrust::abs(*z); }");
  expect_clean(
      "#include <complex>\n__global__ void k(std::complex<float>* z) {"
      "  z[0] *= std::exp(z[1]) + 2.0F; z[1] /= 2; z[2] = -std::polar(1.0F, z[3].imag()); }");
  if (release().major == 11) return;
  expect_clean(
      "#include <cub/cub.cuh>\n__global__ void k(int* x) { using R = cub::WarpReduce<int>;"
      "  __shared__ R::TempStorage s; *x = R(s).Sum(1); }");
}

NVRTC_TEST(StandIns, NeedNoAnnotationsAndTakeNvccsOptions) {
  const Program program =
      build("constexpr int twice(int v) { return 2 * v; }\n" + storing("twice(35001)"),
            {.options = {"--expt-relaxed-constexpr", "-O3", "-Xcompiler", "-fPIC", "-ftz", "true",
                         "-gencode", "arch=compute_80,code=sm_80",
                         "-gencode=arch=compute_86,code=[sm_86,compute_86]"}});
  EXPECT_TRUE(stores(program, 70002));
  EXPECT_EQ(program.archs(), "sm_80,sm_86,compute_86");
}

NVRTC_TEST(StandIns, LeaveAMathFunctionThatAnOptionRenames) {
  expect_clean("static_assert(sizeof(sqrt(2)) == 8, \"\");");
  // NVRTC 11 applies the option to its own header too, and fails there with or without cuhitch.
  if (release().major == 11) return;
  EXPECT_PRED2(contains, build(storing("exp(*p)"), {.options = {"-Dexp=__expf"}}).ptx(), "ex2.");
}

NVRTC_TEST(StandIns, GiveWayToTheUsersOwn) {
  const std::string source =
      "#include <stdint.h>\n#ifndef MINE\n#define MINE 70001\n#endif\n" + storing("MINE");
  EXPECT_TRUE(stores(build(source, {.include_dirs = {"d"}}), 70001));
  folder.write("d/stdint.h", "#define MINE 70002\n");
  EXPECT_TRUE(stores(build(source, {.include_dirs = {"d"}}), 70002));
  EXPECT_TRUE(stores(build(source, {.headers = {{"stdint.h", "#define MINE 70003"}}}), 70003));

  folder.write("math.h", "#include <math.h>\n#define MINE int(M_PI * 10000)\n");
  EXPECT_TRUE(stores(build("#include \"math.h\"\n" + storing("MINE")), 31415));
}

}  // namespace
}  // namespace with_nvrtc
