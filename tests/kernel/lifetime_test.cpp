// What kernels need of lifetimes: their memory, their code, and the context that they run in.
#include <cuda.h>

#include <random>
#include <set>

#include "fakes/controls.hpp"
#include "kernel/driver_test.hpp"

namespace {

using cuhitch::Buffer;
using cuhitch::Kernel;
using cuhitch::Module;
using cuhitch::Stream;
using samples::compile;

cuhitch::LaunchConfig on_stream(const Stream& stream, unsigned grid = 1) {
  return {grid, 1, 0, stream};
}

using GpuLifetimes = samples::DriverTest;

// Each kernel signs its buffer, dawdles, and counts it if the signature has changed meanwhile.
TEST_F(GpuLifetimes, ReusedMemoryIsNeverHandedOutUnderAKernel) {
  const Kernel guard = Module::load(compile(R"(
    extern "C" __global__ void guard(volatile int* x, int name, int cycles, int* counts) {
      if (x[1] == 0x5eed) atomicAdd(&counts[0], 1);
      x[0] = name;
      x[1] = 0x5eed;
      for (long long start = clock64(); clock64() - start < cycles;) {}
      if (x[0] != name) atomicAdd(&counts[1], 1);
    })"))
                           .kernel("guard");
  const Buffer counts = Buffer::from_host(std::vector{0, 0});
  const Stream foreign = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  std::array streams{Stream(), Stream::create(), Stream::create(CUHITCH_STREAM_NON_BLOCKING),
                     Stream::wrap(foreign.native()), Stream::wrap(CU_STREAM_PER_THREAD)};
  std::mt19937 random(1);  // NOLINT(cert-*,*-random-*)
  for (int name = 1; name <= 20000; ++name) {
    Buffer buffer = Buffer::create(4096);
    guard.launch(on_stream(streams.at(random() % streams.size())), buffer, name,
                 static_cast<int>(random() % 50000), counts);
    buffer.drop();
    if (name % 64 == 0) streams[2] = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  }
  cuhitch::synchronize();
  const std::vector<int> result = counts.to_vector<int>();
  EXPECT_GT(result[0], 10000) << "too little was reused for this to show anything";
  EXPECT_EQ(result[1], 0);
}

TEST_F(GpuLifetimes, AManagedGlobalIsManagedMemory) {
  const Module module = Module::load(compile("__managed__ int shared = 7; __device__ int own;"));
  const cuhitch_buffer_info info = module.global_variable("shared").info();
  ASSERT_EQ(info.kind, CUHITCH_MEMORY_MANAGED);
  EXPECT_EQ(*static_cast<int*>(info.host_address), 7);
  EXPECT_EQ(module.global_variable("own").info().kind, CUHITCH_MEMORY_DEVICE);
}

CUgreenCtx green_context(unsigned multiprocessors) {
  CUdevResource all{};
  CUdevResource part{};
  unsigned count = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  EXPECT_EQ(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM), 0);
  EXPECT_EQ(cuDevSmResourceSplitByCount(&part, &count, &all, nullptr, 0, multiprocessors), 0);
  EXPECT_EQ(cuDevResourceGenerateDesc(&description, &part, 1), 0);
  EXPECT_EQ(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM), 0);
  return green;
}

TEST_F(GpuLifetimes, AGreenContextIsThePrimaryOneWithFewerMultiprocessors) {
  if (driver_version() < 12050) GTEST_SKIP() << "the driver has no green contexts";
  const Kernel where = Module::load(compile(R"(
    extern "C" __global__ void where(unsigned* out) {
      asm("mov.u32 %0, %%smid;" : "=r"(out[blockIdx.x]));
      for (long long start = clock64(); clock64() - start < 100000;) {}
    })"))
                           .kernel("where");
  const auto used_by = [&](const Stream& stream) {
    Buffer out = Buffer::create(4096 * sizeof(unsigned));
    where.launch(on_stream(stream, 4096), out);
    stream.synchronize();
    const auto places = out.to_vector<unsigned>();
    out.drop();
    return std::set(places.begin(), places.end()).size();
  };
  CUgreenCtx green = green_context(16);
  CUcontext context = nullptr;
  CUstream native = nullptr;
  ASSERT_EQ(cuCtxFromGreenCtx(&context, green), 0);
  ASSERT_EQ(cuGreenCtxStreamCreate(&native, green, CU_STREAM_NON_BLOCKING, 0), 0);
  // Once a module with a child launch has been loaded, Hopper lends each green context two more.
  const std::size_t share = used_by(Stream::wrap(native));
  EXPECT_TRUE(share == 16 || share == 18) << share;
  EXPECT_GT(used_by(Stream()), share);
  ASSERT_EQ(cuCtxPushCurrent(context), 0);
  EXPECT_EQ(used_by(Stream()), share);
  EXPECT_EQ(used_by(Stream::create()), share);
  Buffer survivor = Buffer::from_host(std::vector{3});
  ASSERT_EQ(cuCtxPopCurrent(&context), 0);
  ASSERT_EQ(cuStreamDestroy(native), 0);
  ASSERT_EQ(cuGreenCtxDestroy(green), 0);

  EXPECT_EQ(survivor.to_vector<int>(), std::vector{3});
  const void* address = survivor.info().device_address;
  survivor = {};
  EXPECT_EQ(cuhitch::detail::get<cuhitch_memory_info>(cuhitch_memory_get_info, address).kind,
            CUHITCH_MEMORY_HOST);
}

using FakeLifetimes = samples::DriverTest;

TEST_F(FakeLifetimes, DroppedCodeGoesWithoutAWaitAtTheNextHarmlessMoment) {
  Module module = Module::load_image(samples::store_ptx);
  Kernel store = module.kernel("store");
  const Buffer out = Buffer::create(4);
  const int unloads = FAKE(fake_call_count)("cuModuleUnload");
  const int runs = FAKE(fake_kernels_run)();
  FAKE(fake_hold_work)(1);
  store.launch({}, out, 5);
  module.drop();
  store.drop();
  EXPECT_EQ(FAKE(fake_kernels_run)(), runs);
  EXPECT_EQ(FAKE(fake_call_count)("cuModuleUnload"), unloads);
  FAKE(fake_hold_work)(0);
  cuhitch::synchronize();
  EXPECT_EQ(FAKE(fake_call_count)("cuModuleUnload"), unloads + 1);
}

TEST_F(FakeLifetimes, PoolMemoryOutlastsTheReplayOfAGraphThatIsDestroyed) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Stream own = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const Stream other = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const auto from_the_pool = [&] {
    return cuhitch::detail::make<Buffer>(cuhitch_buffer_create_async, 0, 4, own.handle());
  };
  if (driver_version() < 11020) {
    EXPECT_FAILS(from_the_pool(), CUHITCH_ERROR_FUNCTION_NOT_FOUND, "CUDA 11.2");
    return;
  }
  Buffer out = from_the_pool();
  cuhitch::Graph graph = other.capture([&] { store.launch(on_stream(other), out, 5); });
  cuhitch::check(cuhitch_buffer_destroy_async(out.release(), own.handle()));
  const int runs = FAKE(fake_kernels_run)();
  FAKE(fake_hold_work)(1);
  graph.launch(other);
  graph = {};
  EXPECT_EQ(FAKE(fake_kernels_run)(), runs + 1);
  FAKE(fake_hold_work)(0);
}

TEST_F(FakeLifetimes, ALaunchIsJudgedAfreshEachTime) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  std::vector<int> host(4096);
  Buffer pinned = cuhitch::detail::make<Buffer>(cuhitch_buffer_register, host.data(), 4096,
                                                CUHITCH_PINNED_MAPPED);
  const Buffer empty = cuhitch::detail::make<Buffer>(cuhitch_buffer_wrap, host.data(), 0);
  for (int round = 0; round < 2; ++round) EXPECT_NO_THROW(store.launch({0, 1}, empty, 5));
  store.launch({}, host.data(), 5);
  pinned = {};
  EXPECT_FAILS(store.launch({}, host.data(), 5), CUHITCH_ERROR_WRONG_TYPE, "host memory");
}

TEST_F(FakeLifetimes, ACaptureThatAResetEndsCostsLaterLaunchesNothing) {
  const Stream captured = Stream::create();
  cuhitch::check(cuhitch_graph_begin_capture(captured.handle()));
  cuhitch::check(cuhitch_device_reset(0));
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Buffer out = Buffer::create(4);
  const Stream stream = Stream::create();
  const auto calls_of_launch = [&](const Stream& queue) {
    const int before = FAKE(fake_call_count)(nullptr);
    store.launch(on_stream(queue), out, 5);
    return FAKE(fake_call_count)(nullptr) - before;
  };
  EXPECT_EQ(calls_of_launch(stream), calls_of_launch(Stream()));
}

using FakeTwoDevices = samples::DriverTest;

TEST_F(FakeTwoDevices, ALaunchRefusesMemoryThatItsDeviceCannotReach) {
  const Kernel store = Module::load_image(samples::store_ptx).kernel("store");
  const Buffer near = cuhitch::MemoryPool().allocate(4);
  cuhitch::set_current_device(1);
  const Buffer far = Buffer::from_host(std::vector{9});
  const Buffer far_pooled = cuhitch::MemoryPool().allocate(4);
  cuhitch::set_current_device(0);
  far_pooled.copy(0, far, 0, 4);
  near.copy(0, far_pooled, 0, 4);
  EXPECT_EQ(near.to_vector<int>(), std::vector{9});

  constexpr cuhitch_status refused = CUHITCH_ERROR_INVALID_ARGUMENT;
  EXPECT_FAILS(store.launch({}, far, 5), refused, "argument 1", "device 0 cannot reach");
  cuhitch::check(cuhitch_device_set_peer_access(0, 1, 1));
  store.launch({}, far, 5);
  EXPECT_FAILS(store.launch({}, far_pooled, 5), refused, "cuMemPoolSetAccess");
}

}  // namespace
