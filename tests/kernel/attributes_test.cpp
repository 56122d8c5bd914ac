// Launch attributes, and what kernels know of their pointers.
#include <fstream>
#include <sstream>

#include "fakes/controls.hpp"
#include "kernel/driver_test.hpp"

namespace attributes_test {

using cuhitch::Buffer;
using cuhitch::Kernel;
using cuhitch::Module;
using cuhitch::Stream;
using Attributes = std::vector<cuhitch_launch_attribute>;
using Integers = std::vector<int>;
using Seen = std::array<unsigned, 5>;

constexpr std::uint32_t size = sizeof(cuhitch_launch_attribute);

class FakeAttributes : public samples::DriverTest {
 protected:
  static Kernel kernel() { return Module::load_image(samples::store_ptx).kernel("store"); }

  static void launch(const Attributes& attributes, std::uint32_t config_size = 56) {
    const cuhitch_launch_config config{
        config_size,       {8, 1, 1}, {1, 1, 1}, 0,       0, attributes.data(),
        attributes.size(), 0,         0,         nullptr, 0};
    std::uint64_t zero = 0;
    const std::array<void*, 2> values{&zero, &zero};
    cuhitch::check(cuhitch_kernel_launch_unchecked(kernel().handle(), &config, values.data()));
  }

  static Seen seen() {
    Seen attributes{};
    FAKE(fake_launch_attributes)(attributes.data());
    return attributes;
  }

  static bool is_old() { return driver_version() < 11080; }
};

TEST_F(FakeAttributes, ReachTheDriverOrNameTheOneThatTheyNeed) {
  const auto in_clusters = [] { kernel().launch({{4, 6, 2}, 1, 0, {}, {{2, 3, 2}}}, nullptr, 0); };
  const auto dependent = [] { kernel().launch({1, 1, 0, {}, {}, true, true}, nullptr, 0); };
  kernel().launch({1, 1, 0, {}, {}, true}, nullptr, 0);
  EXPECT_EQ(seen(), (Seen{0, 0, 0, 1, 0}));
  if (is_old()) {
    EXPECT_FAILS(in_clusters(), CUHITCH_ERROR_FUNCTION_NOT_FOUND, "clusters", "11.8", "for 11.0");
    EXPECT_FAILS(dependent(), CUHITCH_ERROR_FUNCTION_NOT_FOUND, "dependent launch of store");
    return;
  }
  in_clusters();
  EXPECT_EQ(seen(), (Seen{2, 3, 2, 0, 0}));
  dependent();
  EXPECT_EQ(seen(), (Seen{0, 0, 0, 1, 1}));
  EXPECT_FAILS(kernel().launch({6, 1, 0, {}, 4}, nullptr, 0), CUHITCH_ERROR_OUT_OF_RANGE,
               "6 x 1 x 1", "no multiple", "4 x 1 x 1");
  EXPECT_FAILS(kernel().launch({6, 1, 0, {}, 0}, nullptr, 0), CUHITCH_ERROR_OUT_OF_RANGE, "0 x 1");
  EXPECT_FAILS(kernel().launch({32, 1, 0, {}, 32}, nullptr, 0), CUHITCH_ERROR_OUT_OF_RANGE,
               "32 blocks", "at most 16");
}

TEST_F(FakeAttributes, SayHowLargeACooperativeGridMayBe) {
  kernel().launch({264, 1024, 0, {}, {}, true}, nullptr, 0);
  EXPECT_FAILS(kernel().launch({265, 1024, 0, {}, {}, true}, nullptr, 0),
               CUHITCH_ERROR_OUT_OF_RANGE, "265 blocks", "at most 264");
}

TEST_F(FakeAttributes, AreLeftOutWhenOffOrBeyondTheConfigsSize) {
  launch({{size, CUHITCH_LAUNCH_DEPENDENT, {}}, {size, CUHITCH_LAUNCH_COOPERATIVE, {}}});
  EXPECT_EQ(seen(), Seen{});
  launch({{size, CUHITCH_LAUNCH_COOPERATIVE, {1, 0, 0}}}, 40);
  EXPECT_EQ(seen(), Seen{});
}

TEST_F(FakeAttributes, AreChecked) {
  const cuhitch_launch_attribute on{size, CUHITCH_LAUNCH_COOPERATIVE, {1, 0, 0}};
  const int before = FAKE(fake_kernels_run)();
  EXPECT_FAILS(launch({on, on}), CUHITCH_ERROR_INVALID_ARGUMENT, "cooperative", "twice");
  EXPECT_FAILS(launch({{size, 99, {}}}), CUHITCH_ERROR_INVALID_ARGUMENT, "id 99");
  EXPECT_FAILS(launch({{0, on.id, {}}}), CUHITCH_ERROR_INVALID_ARGUMENT, "struct_size");
  EXPECT_FAILS(launch({{size, on.id, {2, 0, 0}}}), CUHITCH_ERROR_OUT_OF_RANGE, "1 or 0");
  EXPECT_EQ(FAKE(fake_kernels_run)(), before);
}

// The fake reads its capability once, so this has a process of its own.
TEST(FakeOldGpu, RefusesClustersAndDependentLaunches) {
  if (cuhitch::device_info(0).compute_major >= 9) FAIL() << "set FAKE_CUDA_CAPABILITY";
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  EXPECT_FAILS(store.launch({2, 1, 0, {}, 2}, nullptr, 0), CUHITCH_ERROR_UNSUPPORTED_ARCH,
               "clusters", "9.0", "has 8.6");
  EXPECT_FAILS(store.launch({1, 1, 0, {}, {}, false, true}, nullptr, 0),
               CUHITCH_ERROR_UNSUPPORTED_ARCH, "dependent");
}

class GpuAttributes : public samples::DriverTest {
 protected:
  void SetUp() override {
    DriverTest::SetUp();
    if (!IsSkipped() && capability() < 90) GTEST_SKIP() << "needs compute capability 9.0";
  }

  static Kernel kernel(const char* name) {
    std::ostringstream source;
    source << std::ifstream(std::getenv("CUHITCH_TEST_SOURCES") + std::string("/launch_kinds.cu"))
                  .rdbuf();
    return Module::load(samples::compile(source.str())).kernel(name);
  }
};

TEST_F(GpuAttributes, BlocksOfAClusterReadEachOthersSharedMemory) {
  const Kernel sums = kernel("cluster_sums");
  const Buffer out = Buffer::from_host(Integers(8));
  sums.launch({8, 1, 0, {}, 4}, out);
  EXPECT_EQ(out.to_vector<int>(), (Integers{10, 10, 10, 10, 26, 26, 26, 26}));
  const Buffer wide = Buffer::from_host(Integers(16));
  sums.launch({16, 1, 0, {}, 16}, wide);
  EXPECT_EQ(wide.to_vector<int>(), Integers(16, 136));
  EXPECT_FAILS(sums.launch({64, 1, 0, {}, 64}, out), CUHITCH_ERROR_OUT_OF_RANGE, "64 blocks");
}

TEST_F(GpuAttributes, AKernelsOwnClusterIsNamedWhenTheLaunchDisagrees) {
  const Kernel pairs =
      Module::load(
          samples::compile("extern \"C\" __global__ void __cluster_dims__(2, 1, 1) pairs() {}"))
          .kernel("pairs");
  pairs.launch({4, 1});
  pairs.launch({4, 1, 0, {}, 2});
  EXPECT_FAILS(pairs.launch({4, 1, 0, {}, 4}), CUHITCH_ERROR_OUT_OF_RANGE, "__cluster_dims__");
  EXPECT_FAILS(pairs.launch({3, 1}), CUHITCH_ERROR_OUT_OF_RANGE, "no multiple", "2 x 1 x 1");
}

TEST_F(GpuAttributes, AllBlocksOfACooperativeGridMeet) {
  const Kernel sums = kernel("grid_sums");
  const cuhitch::BlockSuggestion most = sums.suggest_block_size();
  const auto blocks = static_cast<int>(most.min_grid_size);
  const Buffer out = Buffer::from_host(Integers(most.min_grid_size));
  const Buffer arrived = Buffer::from_host(Integers(1));
  sums.launch({blocks, most.block_size}, out, arrived);
  EXPECT_EQ(out.to_vector<int>(), Integers(most.min_grid_size, -1));
  sums.launch({blocks, most.block_size, 0, {}, {}, true}, out, arrived);
  EXPECT_EQ(out.to_vector<int>(), Integers(most.min_grid_size, blocks * (blocks + 1) / 2));
  EXPECT_FAILS(sums.launch({blocks + 1, most.block_size, 0, {}, {}, true}, out, arrived),
               CUHITCH_ERROR_OUT_OF_RANGE, "at most " + std::to_string(blocks) + " ");
  EXPECT_FAILS(sums.launch({blocks * 2, most.block_size, 0, {}, 2, true}, out, arrived),
               CUHITCH_ERROR_OUT_OF_RANGE, "cooperative", "at most");
}

TEST_F(GpuAttributes, ADependentKernelStartsEarlyAndStillSeesTheResult) {
  const Kernel producer = kernel("slow_producer");
  const Kernel consumer = kernel("early_consumer");
  const Stream stream = Stream::create();
  for (const bool dependent : {false, true}) {
    const Buffer state = Buffer::from_host(Integers(3));
    producer.launch({1, 1, 0, stream}, state);
    consumer.launch({1, 1, 0, stream, {}, false, dependent}, state);
    stream.synchronize();
    EXPECT_EQ(state.to_vector<int>(), (Integers{42, dependent ? 1 : 0, 43}));
  }
}

using Elements = samples::DriverTest;

constexpr std::uint64_t bits(std::initializer_list<int> types) {
  std::uint64_t set = 0;
  for (const int type : types) set |= std::uint64_t{1} << static_cast<unsigned>(type);
  return set;
}

TEST_F(Elements, AreKnownForEachPointerAndWhatIsPlainlyMeantPasses) {
  constexpr std::uint64_t known = (std::uint64_t{1} << 19U) - 1;
  constexpr std::uint64_t untyped = bits({CUHITCH_ELEMENT_UNKNOWN});
  constexpr std::uint64_t bytes =
      bits({CUHITCH_ELEMENT_INT8, CUHITCH_ELEMENT_UINT8, CUHITCH_ELEMENT_BOOL,
            CUHITCH_ELEMENT_FLOAT8_E4M3, CUHITCH_ELEMENT_FLOAT8_E5M2});
  constexpr std::uint64_t singles = bits({CUHITCH_ELEMENT_FLOAT32, CUHITCH_ELEMENT_COMPLEX64});
  constexpr std::uint64_t doubles = bits({CUHITCH_ELEMENT_FLOAT64, CUHITCH_ELEMENT_COMPLEX128});
  constexpr std::uint64_t shorts = bits({CUHITCH_ELEMENT_INT16, CUHITCH_ELEMENT_UINT16});
  constexpr std::uint64_t ints = bits({CUHITCH_ELEMENT_INT32, CUHITCH_ELEMENT_UINT32});
  constexpr std::uint64_t halves = bits({CUHITCH_ELEMENT_FLOAT16, CUHITCH_ELEMENT_COMPLEX32});
  constexpr std::uint64_t bfloats = bits({CUHITCH_ELEMENT_BFLOAT16});
  constexpr int reads = CUHITCH_ACCESS_READ_ONLY;
  constexpr int writes = CUHITCH_ACCESS_WRITABLE;
  const std::vector<std::tuple<std::string, int, int, std::uint64_t>> cases{
      {"const float* __restrict__", CUHITCH_ELEMENT_FLOAT32, reads, singles},
      {"float* const", CUHITCH_ELEMENT_FLOAT32, writes, singles},
      {"const volatile unsigned*", CUHITCH_ELEMENT_UINT32, reads, ints},
      {"void*", CUHITCH_ELEMENT_UNKNOWN, writes, known},
      {"const Point*", CUHITCH_ELEMENT_UNKNOWN, reads, known},
      {"unsigned char*", CUHITCH_ELEMENT_UINT8, writes, known},
      {"uchar4*", CUHITCH_ELEMENT_UINT8, writes, ints | bytes},
      {"uint4*", CUHITCH_ELEMENT_UINT32, writes, known},
      {"int2*", CUHITCH_ELEMENT_INT32, writes, ints},
      {"const float4*", CUHITCH_ELEMENT_FLOAT32, reads, singles},
      {"const double (*)[3]", CUHITCH_ELEMENT_FLOAT64, reads, doubles},
      {"my::complex<float>*", CUHITCH_ELEMENT_COMPLEX64, writes, singles},
      {"my::complex<double>*", CUHITCH_ELEMENT_COMPLEX128, writes, doubles},
      {"__half*", CUHITCH_ELEMENT_FLOAT16, writes, halves | shorts},
      {"const __nv_bfloat16*", CUHITCH_ELEMENT_BFLOAT16, reads, bfloats | shorts},
      {"short*", CUHITCH_ELEMENT_INT16, writes, halves | bfloats | shorts},
      {"const float**", CUHITCH_ELEMENT_UINT64, writes,
       bits({CUHITCH_ELEMENT_INT64, CUHITCH_ELEMENT_UINT64})},
      {"int", CUHITCH_ELEMENT_UNKNOWN, CUHITCH_ACCESS_UNKNOWN, known}};
  std::string source =
      "struct Point; struct __half; struct __nv_bfloat16;"
      "namespace my { template <class> struct complex; } extern \"C\" __global__ void k(";
  for (const auto& each : cases) source += std::get<0>(each) + ",";
  source.back() = ')';
  const Kernel k = Module::load(samples::compile(source + " {}")).kernel("k");
  for (std::int32_t index = 0; const auto& [type, element_type, access, accepted] : cases) {
    const cuhitch_parameter_info info = k.parameter(index);
    EXPECT_EQ(info.element_type, element_type) << type;
    EXPECT_EQ(info.access, access) << type;
    EXPECT_EQ(info.accepted_elements & known, accepted | untyped) << type;
    for (int given = 0; given <= CUHITCH_ELEMENT_FLOAT8_E5M2; ++given) {
      EXPECT_EQ(cuhitch_kernel_check_array(k.handle(), index, given, 0) == CUHITCH_OK,
                (info.accepted_elements & bits({given})) != 0);
    }
    ++index;
  }
  k.check_array(0, CUHITCH_ELEMENT_FLOAT32, true);
  EXPECT_FAILS(k.check_array(0, CUHITCH_ELEMENT_FLOAT64), CUHITCH_ERROR_WRONG_TYPE,
               "argument 1 of k", "array of float64", "points to float32");
  EXPECT_FAILS(k.check_array(1, CUHITCH_ELEMENT_FLOAT32, true), CUHITCH_ERROR_WRONG_TYPE,
               "argument 2 of k", "read-only", "const");
  EXPECT_FAILS(k.check_array(0, 99), CUHITCH_ERROR_INVALID_ARGUMENT, "99");
}

TEST_F(Elements, OfACopyMustMeanTheSameOnBothSides) {
  const auto copy = [](int to, int from) { cuhitch::check(cuhitch_check_copy(to, from)); };
  EXPECT_NO_THROW(copy(CUHITCH_ELEMENT_UINT8, CUHITCH_ELEMENT_FLOAT32));
  EXPECT_NO_THROW(copy(CUHITCH_ELEMENT_FLOAT32, CUHITCH_ELEMENT_UINT8));
  EXPECT_FAILS(copy(CUHITCH_ELEMENT_FLOAT32, CUHITCH_ELEMENT_INT32), CUHITCH_ERROR_WRONG_TYPE,
               "source has int32", "target has float32");
  EXPECT_FAILS(copy(CUHITCH_ELEMENT_FLOAT32, 99), CUHITCH_ERROR_INVALID_ARGUMENT, "99");
}

TEST_F(Elements, FollowATemplatesArguments) {
  const char* name = "scale<double, const int>";
  const Kernel scale =
      Module::load(samples::compile("template <class T, class... U> __global__ void "
                                    "scale(const T*, T*, U*...) {}",
                                    {}, {}, {name}))
          .kernel(name);
  EXPECT_EQ(scale.parameter(0).access, CUHITCH_ACCESS_READ_ONLY);
  EXPECT_EQ(scale.parameter(1).access, CUHITCH_ACCESS_WRITABLE);
  EXPECT_EQ(scale.parameter(1).element_type, CUHITCH_ELEMENT_FLOAT64);
  EXPECT_EQ(scale.parameter(2).access, CUHITCH_ACCESS_READ_ONLY);
  EXPECT_EQ(scale.parameter(2).element_type, CUHITCH_ELEMENT_INT32);
}

}  // namespace attributes_test
