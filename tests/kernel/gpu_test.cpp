// Kernels that run. Each needs a real GPU.
#include <cmath>
#include <fstream>
#include <numeric>
#include <thread>

#include "kernel/driver_test.hpp"
#include "support/temporary_folder.hpp"

namespace {

using cuhitch::Buffer;
using cuhitch::Kernel;
using cuhitch::Module;
using cuhitch::Stream;
using samples::compile;
using Floats = std::vector<float>;

using Gpu = samples::DriverTest;

TEST_F(Gpu, RunsSaxpyAndCountsItInAGlobal) {
  const Module module = Module::load(compile(samples::saxpy));
  const Kernel saxpy = module.kernel("saxpy");
  Floats values(100000);
  std::iota(values.begin(), values.end(), 0.0F);
  const Buffer x = Buffer::from_host(values);
  const Buffer y = Buffer::from_host(values);
  const int start = 41;
  module.global_variable("launches").write(0, &start, sizeof start);
  const std::uint32_t block = saxpy.suggest_block_size().block_size;
  saxpy.launch({(values.size() + block - 1) / block, block}, 2.0, x, y, values.size());
  for (float& value : values) value *= 3;
  EXPECT_EQ(y.to_vector<float>(), values);
  EXPECT_EQ(module.global_variable("launches").to_vector<int>(), std::vector{42});
}

TEST_F(Gpu, RunsAForeignCubinFatbinaryAndPtx) {
  const std::string cubin = samples::without_note(compile(samples::saxpy).cubin());
  const Buffer x = Buffer::from_host(Floats{1});
  Module::load_image(samples::store_ptx).kernel("store").launch({}, x, 5);
  Module::load_image(cubin).kernel("saxpy").launch({}, 1.0, x, x, 1);
  Module::load_image(samples::fatbinary_of(cubin, capability()))
      .kernel("saxpy")
      .launch({}, 2.0, x, x, 1);
  EXPECT_EQ(x.to_vector<float>(), Floats{30});
}

TEST_F(Gpu, RunsATemplate) {
  const Module module = Module::load(
      compile("template <class T, int N> __global__ void scale(T* x, T by) { *x *= by * N; }", {},
              {}, {"scale<double, 2>", "scale<short, 3>"}));
  const Buffer real = Buffer::from_host(std::vector{1.5});
  const Buffer whole = Buffer::from_host(std::vector<short>{2});
  module.kernel("scale<double, 2>").launch({}, real, 5);
  module.kernel("scale<short, 3>").launch({}, whole, -5);
  EXPECT_EQ(real.to_vector<double>(), std::vector{15.0});
  EXPECT_EQ(whole.to_vector<short>(), std::vector<short>{-30});
}

TEST_F(Gpu, RoundsTo16BitFloatsAsTheDeviceDoes) {
  const Kernel widen = Module::load(compile(R"(
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    extern "C" __global__ void widen(__half h, __nv_bfloat16 b, float f, float* out) {
      out[0] = __half2float(h);
      out[1] = __half2float(__float2half(f));
      out[2] = __bfloat162float(b);
      out[3] = __bfloat162float(__float2bfloat16(f));
    })"))
                           .kernel("widen");
  const Buffer out = Buffer::create(4 * sizeof(float));
  for (const float value : {0.1F, -3.14159F, 2049.0F, 65504.0F, 3e-7F}) {
    widen.launch({}, value, value, value, out);
    const Floats result = out.to_vector<float>();
    EXPECT_NEAR(result[0], value, std::abs(value) / 10);
    EXPECT_EQ(result[0], result[1]);
    EXPECT_EQ(result[2], result[3]);
  }
  EXPECT_FAILS(widen.launch({}, 1e5, 1, 1, out), CUHITCH_ERROR_OUT_OF_RANGE, "argument 1 of widen");
}

TEST_F(Gpu, PassesAStructAndRefusesEachWrongArgument) {
  struct alignas(32) Line {
    char sign;
    double slope;
  };
  const Kernel line = Module::load(compile(R"(
    struct alignas(32) Line { char sign; double slope; };
    extern "C" __global__ void line(bool on, Line l, int x, unsigned char add, float* out) {
      *out = on * l.sign * l.slope * x + add;
    })"))
                          .kernel("line");
  const Buffer out = Buffer::create(sizeof(float));
  const Line good{2, 1.5};
  line.launch({}, true, good, -10, 200, out);

  constexpr cuhitch_status type = CUHITCH_ERROR_WRONG_TYPE;
  constexpr cuhitch_status range = CUHITCH_ERROR_OUT_OF_RANGE;
  EXPECT_FAILS(line.launch({}, true, good, 1, 1), CUHITCH_ERROR_INVALID_ARGUMENT, "takes 5");
  EXPECT_FAILS(line.launch({}, 2, good, 1, 1, out), range, "argument 1 of line");
  EXPECT_FAILS(line.launch({}, true, std::array{1.0, 2.0}, 1, 1, out), type, "argument 2 of line");
  EXPECT_FAILS(line.launch({}, true, good, 1.0, 1, out), type, "argument 3 of line");
  EXPECT_FAILS(line.launch({}, true, good, 1LL << 31, 1, out), range, "argument 3 of line");
  EXPECT_FAILS(line.launch({}, true, good, out, 1, out), type, "argument 3 of line");
  EXPECT_FAILS(line.launch({}, true, good, 1, -1, out), range, "argument 4 of line");
  EXPECT_FAILS(line.launch({}, true, good, 1, 1, 1.0), type, "argument 5 of line");
  EXPECT_FAILS(line.launch({1, 2048}, true, good, 1, 1, out), range, "the block for line");
  EXPECT_EQ(out.to_vector<float>(), Floats{170});
}

TEST_F(Gpu, RunsTwoLinkedFiles) {
  const cuhitch::Linker linker = cuhitch::Linker::create();
  linker.add(compile(samples::caller, {}, {"-rdc=true"}));
  linker.add(compile(samples::callee, {}, {"-rdc=true"}));
  const Buffer x = Buffer::from_host(Floats{1, 2, 3});
  Module::load(linker.link()).kernel("apply").launch({1, 32}, x, 2);
  EXPECT_EQ(x.to_vector<float>(), (Floats{2, 4, 3}));
}

TEST_F(Gpu, LinksAFatbinary) {
  const cuhitch::Linker linker = cuhitch::Linker::create();
  linker.add(compile(samples::caller, {}, {"-rdc=true"}));
  const cuhitch::Program callee = compile(samples::callee, {}, {"-rdc=true"});
  const std::string fatbinary = samples::fatbinary_of(callee.cubin(), capability());
  if (is_newer_than_driver(callee)) {
    EXPECT_THROW((linker.add_image(fatbinary), static_cast<void>(linker.link())), cuhitch::Error);
    return;
  }
  linker.add_image(fatbinary);
  const Buffer x = Buffer::from_host(Floats{4});
  Module::load(linker.link()).kernel("apply").launch({}, x, 1);
  EXPECT_EQ(x.to_vector<float>(), Floats{8});
}

TEST_F(Gpu, LoadsAndLinksWhatNvccMakes) {
  const std::string stem = support::required_variable("CUHITCH_TEST_BUILT") + "/by_nvcc.";
  if (!std::ifstream(stem + "cubin")) GTEST_SKIP() << "the build found no nvcc";
  const Buffer x = Buffer::from_host(Floats{1});
  for (const char* suffix : {"cubin", "fatbin"}) {
    const Module module = Module::load_file(stem + suffix);
    const Kernel add = module.kernel("add");
    add.launch({}, x, 2.0);
    EXPECT_FAILS(add.launch({}, x), CUHITCH_ERROR_INVALID_ARGUMENT, "takes 2 arguments");
    EXPECT_FAILS(add.launch({}, x, x), CUHITCH_ERROR_WRONG_TYPE, "argument 2 of add");
    EXPECT_FAILS(module.kernel("sub"), CUHITCH_ERROR_NAME_NOT_FOUND, "it has add");
  }
  for (const char* suffix : {"o", "a"}) {
    EXPECT_FAILS(Module::load_file(stem + suffix), CUHITCH_ERROR_INVALID_IMAGE, "to a linker");
    const cuhitch::Linker linker = cuhitch::Linker::create();
    linker.add(compile(samples::caller, {}, {"-rdc=true"}));
    linker.add_file(stem + suffix);
    Module::load(linker.link()).kernel("apply").launch({}, x, 1);
  }
  EXPECT_EQ(x.to_vector<float>(), Floats{20});

  const cuhitch::Linker linker = cuhitch::Linker::create();
  for (const char* suffix : {"cubin", "fatbin", "o", "a"}) {
    const std::string image = support::read_whole_file(stem + suffix);
    for (std::size_t size = 0; size < image.size(); ++size) {
      ASSERT_EQ(cuhitch_linker_add_image(linker.handle(), 0, image.data(), size, nullptr),
                CUHITCH_ERROR_INVALID_IMAGE)
          << suffix << " cut to " << size;
    }
  }
}

TEST_F(Gpu, RunsUncheckedAndOnAViewOrPinnedMemory) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Buffer x = Buffer::from_host(Floats{0, 0});
  void* address = x.info().device_address;
  float value = 6;
  const std::array<void*, 2> values{&address, &value};
  const cuhitch_launch_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, 0, nullptr, 0, 0, 0,
                                     nullptr,       0};
  cuhitch::check(cuhitch_kernel_launch_unchecked(store.handle(), &config, values.data()));
  store.launch({}, x.view(4, 4), 7);
  EXPECT_EQ(x.to_vector<float>(), (Floats{6, 7}));
  const Buffer pinned = Buffer::create(4, CUHITCH_MEMORY_PINNED, CUHITCH_PINNED_MAPPED);
  store.launch({}, pinned, 8);
  cuhitch::synchronize();
  EXPECT_EQ(*static_cast<float*>(pinned.info().host_address), 8);
}

TEST_F(Gpu, RunsAKernelFromAThreadWithoutAContext) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Buffer x = Buffer::create(sizeof(float));
  std::thread([&] { EXPECT_NO_THROW(store.launch({}, x, 8)); }).join();
  EXPECT_EQ(x.to_vector<float>(), Floats{8});
}

TEST_F(Gpu, ReplaysAGraphWhoseKernelsAreDestroyed) {
  const cuhitch::Program program = compile(samples::saxpy);
  const Buffer x = Buffer::from_host(Floats{1});
  const Stream stream = Stream::create();
  const Stream joined = Stream::create();
  const auto event = cuhitch::Event::create();
  const cuhitch::Graph graph = stream.capture([&] {
    Module::load(program).kernel("saxpy").launch({1, 1, 0, stream}, 1, x, x, 1);
    // As a finalizer might, in the midst of it.
    static_cast<void>(Module::load(program));
    event.record(stream);
    joined.wait(event);
    Module::load(program).kernel("saxpy").launch({1, 1, 0, joined}, 2, x, x, 1);
    event.record(joined);
    stream.wait(event);
  });
  EXPECT_EQ(x.to_vector<float>(), Floats{1});
  graph.launch(stream);
  std::thread([&] { graph.launch(); }).join();
  EXPECT_EQ(x.to_vector<float>(), Floats{36});
}

TEST_F(Gpu, CapturesThePerThreadStreamsOfTwoThreadsApart) {
  const cuhitch::Program program = compile(samples::saxpy);
  const Buffer x = Buffer::from_host(Floats{1});
  const Stream own = Stream::wrap(reinterpret_cast<void*>(2));  // NOLINT(*-no-int-to-ptr)
  cuhitch::Graph inner;
  const cuhitch::Graph outer = own.capture([&] {
    Module::load(program).kernel("saxpy").launch({1, 1, 0, own}, 1, x, x, 1);
    std::thread([&] {
      inner = own.capture(
          [&] { Module::load(program).kernel("saxpy").launch({1, 1, 0, own}, 2, x, x, 1); });
    }).join();
  });
  outer.launch();
  inner.launch();
  EXPECT_EQ(x.to_vector<float>(), Floats{6});
}

TEST_F(Gpu, FreesAJoinedStreamWhenTheFirstIsDestroyedInMidCapture) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Buffer x = Buffer::create(sizeof(float));
  const Stream joined = Stream::create();
  {
    const Stream stream = Stream::create();
    const auto event = cuhitch::Event::create();
    ASSERT_EQ(cuhitch_graph_begin_capture(stream.handle()), CUHITCH_OK);
    event.record(stream);
    joined.wait(event);
    store.launch({1, 1, 0, joined}, x, 1);
  }
  store.launch({1, 1, 0, joined}, x, 3);
  EXPECT_EQ(x.to_vector<float>(), Floats{3});
}

TEST_F(Gpu, LeavesTheStreamUsableAfterASpoiledCapture) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Buffer x = Buffer::create(sizeof(float));
  const Stream stream = Stream::create();
  EXPECT_FAILS(stream.capture([&] { cuhitch_stream_synchronize(stream.handle()); }),
               samples::driver_status(901), "can be used again");
  EXPECT_THROW(stream.capture([&] { stream.synchronize(); }), cuhitch::Error);
  stream.capture([&] { store.launch({1, 1, 0, stream}, x, 3); }).launch(stream);
  EXPECT_EQ(x.to_vector<float>(), Floats{3});
}

TEST_F(Gpu, GivesABlockAllTheSharedMemoryThatThereIs) {
  const Kernel sum = Module::load(compile(R"(
    extern "C" __global__ void sum(int size, int* out) {
      __shared__ volatile char own[8192];
      extern __shared__ volatile char dynamic[];
      own[*out] = 1;
      for (int i = 0; i < size; ++i) dynamic[i] = own[0];
      for (int i = 0; i < size; ++i) *out += dynamic[i];
    })"))
                         .kernel("sum");
  const auto most =
      static_cast<std::uint32_t>(cuhitch::device_info(0).shared_memory_per_block_opt_in - 8192);
  for (const std::uint32_t size : {45000U, most}) {
    const Buffer out = Buffer::from_host(std::vector{0U});
    sum.launch({1, 1, size}, size, out);
    EXPECT_EQ(out.to_vector<std::uint32_t>(), std::vector{size});
  }
  EXPECT_GT(sum.suggest_block_size(most).block_size, 0U);
  EXPECT_FAILS(sum.launch({1, 1, most + 1}, 0, nullptr), CUHITCH_ERROR_OUT_OF_RANGE, "take 8192");
}

TEST_F(Gpu, FinishesAKernelWhoseModuleIsDestroyedUnderIt) {
  const Buffer out = Buffer::from_host(std::vector{0});
  const Stream stream = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  Module::load(compile(R"(
    __device__ int value = 5;
    extern "C" __global__ void slow(int* out) {
      for (long long start = clock64(); clock64() - start < 100000000;) {}
      *out = *(volatile int*)&value;
    })"))
      .kernel("slow")
      .launch({1, 1, 0, stream}, out);
  stream.synchronize();
  EXPECT_EQ(out.to_vector<int>(), std::vector{5});
}

}  // namespace
