// The layouts of spans and mdspans differ between releases.
#include "compiler/with_nvrtc.hpp"
#include "image/note.hpp"
#include "kernel/catalogue.hpp"

namespace with_nvrtc {
namespace {

hitch::View view_of(const Program& program, const std::string& kernel) {
  const auto code = hitch::read_note(program.cubin(), true);
  const auto catalogue = hitch::catalogue_of(code->value());
  return combine(catalogue->signature_sources(catalogue->symbol_for(kernel))).value().at(0).view;
}

// Where the kernel's one load from its first parameter is.
std::uint64_t place_read_by(const Program& program, const std::string& kernel) {
  const std::string ptx = program.ptx();
  const std::string opening = "[" + kernel + "_param_0";
  const std::size_t at = ptx.find(opening);
  EXPECT_TRUE(at != ptx.npos && at == ptx.rfind(opening)) << kernel;
  return std::strtoull(&ptx[at + opening.size()], nullptr, 10);
}

NVRTC_TEST(Views, HaveTheirMembersWhereTheKernelReadsThem) {
  const std::string source = R"(
    #include <cuda/std/mdspan>
    using namespace cuda::std;
    using Cube = mdspan<double, extents<long long, dynamic_extent, 3, dynamic_extent>, layout_stride>;
    using Left = mdspan<char, dextents<unsigned short, 1>, layout_left>;
    #define READ(name, Type, member) \
      extern "C" __global__ void name(Type v, decltype(v.member)* out) { *out = v.member; }
    READ(extent, Cube, extent(2)) READ(stride, Cube, stride(1))
    READ(length, span<float4>, size()) READ(left, Left, extent(0)))";
  const Program program = build(source);
  EXPECT_EQ(program.log(), "");
  const hitch::View cube = view_of(program, "extent");
  ASSERT_EQ(cube.axes.size(), 3);
  EXPECT_EQ(cube.axes[2].extent_place, place_read_by(program, "extent"));
  EXPECT_EQ(cube.axes[1].stride_place, place_read_by(program, "stride"));
  EXPECT_EQ(cube.axes[1].extent, 3);
  EXPECT_EQ(cube.greatest_index, INT64_MAX);
  const hitch::View left = view_of(program, "left");
  EXPECT_EQ(left.axes.at(0).extent_place, place_read_by(program, "left"));
  EXPECT_EQ(left.greatest_index, UINT16_MAX);
  const hitch::View length = view_of(program, "length");
  EXPECT_EQ(length.axes.at(0).extent_place, place_read_by(program, "length"));
  EXPECT_EQ(length.element_alignment, 16);

  const Program again = build(source);
  EXPECT_TRUE(is_cached(again));
  EXPECT_EQ(view_of(again, "extent"), cube);
}

NVRTC_TEST(Views, AreLearntBesideAKernelThatCannotBeNamedAndWithAssertions) {
  CompileSettings settings;
  settings.options = {"-G", "-DCCCL_ENABLE_ASSERTIONS"};
  const Program program = build(R"(
    #include <cuda/std/span>
    __device__ void twin(int) {}
    __global__ void twin(cuda::std::span<int>) {}
    namespace { __global__ void alone(cuda::std::span<int>) {} })",
                                settings);
  EXPECT_EQ(view_of(program, "twin").layout, CUHITCH_LAYOUT_UNKNOWN);
  EXPECT_EQ(view_of(program, "alone").layout, CUHITCH_LAYOUT_RIGHT);
}

}  // namespace
}  // namespace with_nvrtc
