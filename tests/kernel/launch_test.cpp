// What reaches the driver, and what happens when it fails. These need the fake one.
#include <atomic>
#include <thread>

#include "fakes/controls.hpp"
#include "kernel/driver_test.hpp"

namespace {

using cuhitch::Buffer;
using cuhitch::Graph;
using cuhitch::Kernel;
using cuhitch::Module;
using cuhitch::Stream;
using samples::bytes_of;
using samples::compile;
using samples::driver_status;
using samples::store_ptx;

const cuhitch::Program& program() {
  static const cuhitch::Program only = [] {
    std::string many = "extern \"C\" __global__ void many(float*";
    for (int count = 0; count < 39; ++count) many += ", int";
    return compile(samples::saxpy + many + R"() {}
      struct Odd { char text[3]; };
      extern "C" __global__ void mixed(bool, Odd, short, double, int*, unsigned char) {}
      extern "C" __global__ void __launch_bounds__(128) bounded() {}
      extern "C" __global__ void shared(int i) {
        __shared__ volatile char own[20000];
        own[i] = own[i + 1];
      })");
  }();
  return only;
}

class FakeLaunch : public samples::DriverTest {
 protected:
  void SetUp() override {
    DriverTest::SetUp();
    objects_ = live_objects();
  }
  void TearDown() override { EXPECT_EQ(new_objects(), 0); }

  static int live_objects() {
    cuhitch::check(cuhitch_device_trim(0));
    return FAKE(fake_live_objects)();
  }
  [[nodiscard]] int new_objects() const { return live_objects() - objects_; }

  static Kernel kernel(const char* name) { return Module::load(program()).kernel(name); }
  static int calls(const char* function) { return FAKE(fake_call_count)(function); }

  static std::string last_parameters() {
    std::string bytes(4096, '\0');
    bytes.resize(static_cast<std::size_t>(FAKE(fake_launch_parameters)(bytes.data(), 4096)));
    return bytes;
  }

 private:
  int objects_ = 0;
};

constexpr cuhitch_launch_config one_thread{
    sizeof one_thread, {1, 1, 1}, {1, 1, 1}, 0, 0, nullptr, 0, 0, 0, nullptr, 0};

TEST_F(FakeLaunch, PassesTheConfigurationAndEachConvertedValue) {
  enum class Small : std::uint8_t { two = 2 };
  const Stream stream = Stream::create();
  const Buffer whole = Buffer::create(64);
  kernel("mixed").launch({{2, 3, 4}, {5, 6, 7}, 8, stream}, true, std::array{'a', 'b', 'c'}, -2LL,
                         3, whole.view(16, 8), Small::two);
  std::array<unsigned, 7> shape{};
  FAKE(fake_launch_shape)(shape.data());
  EXPECT_EQ(shape, (std::array{2U, 3U, 4U, 5U, 6U, 7U, 8U}));
  EXPECT_EQ(FAKE(fake_launch_stream)(), stream.native());
  EXPECT_STREQ(FAKE(fake_launch_name)(), "mixed");
  EXPECT_EQ(last_parameters(),
            "\1abc" + bytes_of(short{-2}, short{0}, 3.0,
                               static_cast<char*>(whole.info().device_address) + 16, Small::two));
}

TEST_F(FakeLaunch, TakesMoreArgumentsThanFitOnTheStack) {
  const Buffer buffer = Buffer::create(4);
  [&]<int... index>(std::integer_sequence<int, index...>) {
    kernel("many").launch({}, buffer, index...);
    EXPECT_EQ(last_parameters(), bytes_of(buffer.info().device_address, index...));
  }(std::make_integer_sequence<int, 39>());
}

TEST_F(FakeLaunch, RefusesAWrongArgumentBeforeTheDriver) {
  const Kernel saxpy = kernel("saxpy");
  const Buffer x = Buffer::create(4);
  const Buffer view_of_destroyed = Buffer::create(8).view(0, 4);
  const int before = calls("cuLaunchKernel");
  EXPECT_FAILS(saxpy.launch({}, 2.0, x, x), CUHITCH_ERROR_INVALID_ARGUMENT,
               "saxpy(float32, pointer, pointer, int32) takes 4 arguments, not 3");
  EXPECT_FAILS(saxpy.launch({}, 2.0, x, x, 1.0), CUHITCH_ERROR_WRONG_TYPE, "argument 4 of saxpy");
  EXPECT_FAILS(saxpy.launch({}, 2.0, x, Buffer(), 1), CUHITCH_ERROR_INVALID_HANDLE,
               "argument 3 of saxpy");
  EXPECT_FAILS(saxpy.launch({}, 2.0, view_of_destroyed, x, 1), CUHITCH_ERROR_INVALID_HANDLE,
               "argument 2 of saxpy", "destroyed");
  EXPECT_EQ(calls("cuLaunchKernel"), before);
}

TEST_F(FakeLaunch, SaysWhichLimitIsPassed) {
  const Kernel bounded = kernel("bounded");
  constexpr cuhitch_status range = CUHITCH_ERROR_OUT_OF_RANGE;
  bounded.launch({{INT32_MAX, 65535, 65535}, {2, 1, 64}});
  EXPECT_FAILS(bounded.launch({0, 1}), range, "the grid for bounded is 0 along x");
  EXPECT_FAILS(bounded.launch({{1, 65536}, 1}), range, "65536 along y", "1 to 65535");
  EXPECT_FAILS(bounded.launch({1, {1, 1, 65}}), range, "the block for bounded is 65 along z");
  EXPECT_FAILS(bounded.launch({1, 129}), range, "129 threads",
               "__launch_bounds__ allow at most 128");
  EXPECT_FAILS(kernel("shared").launch({1, {32, 33}}, 0), range, "the device allows at most 1024");
  EXPECT_FAILS(bounded.launch({-1, 1}), range, "negative or too large");
  EXPECT_FAILS(bounded.launch({(1ULL << 32U) + 1, 1}), range, "negative or too large");
}

TEST_F(FakeLaunch, OptsInToSharedMemoryOnceAndCountsTheKernelsOwn) {
  const Kernel shared = kernel("shared");
  const auto own =
      static_cast<std::uint32_t>(shared.attribute(CUHITCH_KERNEL_STATIC_SHARED_MEMORY));
  ASSERT_GE(own, 20000U);
  const int before = calls("cuFuncSetAttribute");
  shared.launch({1, 1, 49152 - own}, 0);
  EXPECT_EQ(calls("cuFuncSetAttribute"), before);
  for (const std::uint32_t total : {49153U, 100000U, 232448U})
    shared.launch({1, 1, total - own}, 0);
  EXPECT_EQ(calls("cuFuncSetAttribute"), before + 1);
  EXPECT_FAILS(shared.launch({1, 1, 232449 - own}, 0), CUHITCH_ERROR_OUT_OF_RANGE,
               "gives a block 232448", "variables take " + std::to_string(own));
}

TEST_F(FakeLaunch, OptsInAgainIfAnotherHandleTookItBack) {
  const Module module = Module::load(program());
  const Kernel first = module.kernel("shared");
  first.launch({1, 1, 100000}, 0);
  module.kernel("shared").set_attribute(CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY, 0);
  EXPECT_NO_THROW(first.launch({1, 1, 100000}, 0));
}

TEST_F(FakeLaunch, GivesAttributesAndABlockSize) {
  const Kernel bounded = kernel("bounded");
  bounded.set_attribute(CUHITCH_KERNEL_PREFERRED_SHARED_CARVEOUT, 50);
  EXPECT_EQ(bounded.attribute(CUHITCH_KERNEL_PREFERRED_SHARED_CARVEOUT), 50);
  EXPECT_FAILS(bounded.attribute(31), driver_status(1), "attribute 31 of bounded");
  EXPECT_FAILS(bounded.set_attribute(-1, 0), CUHITCH_ERROR_INVALID_ARGUMENT, "attribute is -1");
  EXPECT_EQ(bounded.suggest_block_size(100000).block_size, 128U);
  EXPECT_FAILS(bounded.suggest_block_size(300000), CUHITCH_ERROR_OUT_OF_RANGE, "shared memory");
}

TEST_F(FakeLaunch, AsksTheDriverNothingElseButForItsContext) {
  const Kernel saxpy = kernel("saxpy");
  const Buffer x = Buffer::create(4);
  const Stream stream = Stream::create();
  static_cast<void>(Stream::create().capture([] {}));
  const int before = calls(nullptr);
  saxpy.launch({1, 1, 0, stream}, 2.0, x, x, 1);
  EXPECT_EQ(calls(nullptr) - before, 3);
}

TEST_F(FakeLaunch, TakesRawPointersUnchecked) {
  const Kernel shared = kernel("shared");
  float not_an_integer = 1.5F;
  void* const value = &not_an_integer;
  EXPECT_EQ(cuhitch_kernel_launch_unchecked(shared.handle(), &one_thread, &value), CUHITCH_OK);
  EXPECT_EQ(last_parameters(), bytes_of(1.5F));
  EXPECT_EQ(cuhitch_kernel_launch_unchecked(shared.handle(), &one_thread, nullptr),
            CUHITCH_ERROR_INVALID_ARGUMENT);
}

TEST_F(FakeLaunch, TakesTheLongerStructsOfALaterRelease) {
  struct Longer {
    cuhitch_argument argument;
    std::uint64_t added;
  };
  const Kernel store = Module::load_image(store_ptx).kernel("store");
  std::array<Longer, 2> list{{{{sizeof(Longer), CUHITCH_ARGUMENT_POINTER, {}, 0}, 0},
                              {{sizeof(Longer), CUHITCH_ARGUMENT_SIGNED, {3}, 0}, 0}}};
  const auto launch = [&] {
    cuhitch::check(cuhitch_kernel_launch(store.handle(), &one_thread, &list[0].argument, 2));
  };
  launch();
  EXPECT_EQ(last_parameters(), bytes_of(std::uint64_t{0}, 3.0F));
  list[1].added = 1;
  EXPECT_FAILS(launch(), CUHITCH_ERROR_INVALID_ARGUMENT, "argument 2", "a newer one is needed");
  list[0].argument.struct_size = 0;
  EXPECT_FAILS(launch(), CUHITCH_ERROR_INVALID_ARGUMENT, "argument 1", "struct_size");
}

TEST_F(FakeLaunch, RefusesNullsAndWrongHandles) {
  const Module module = Module::load(program());
  const Kernel shared = module.kernel("shared");
  constexpr cuhitch_status null = CUHITCH_ERROR_INVALID_ARGUMENT;
  std::uint64_t output = 1;
  EXPECT_EQ(cuhitch_module_get_kernel(module.handle(), nullptr, &output), null);
  EXPECT_EQ(output, 0U);
  EXPECT_EQ(cuhitch_module_get_global(module.handle(), "launches", nullptr), null);
  EXPECT_EQ(cuhitch_module_load_image(nullptr, 1, &output), null);
  EXPECT_EQ(cuhitch_module_load_file(nullptr, &output), null);
  EXPECT_EQ(cuhitch_module_load_image("", UINT64_MAX, &output), CUHITCH_ERROR_TOO_LARGE);
  EXPECT_EQ(cuhitch_kernel_launch(shared.handle(), &one_thread, nullptr, 1), null);
  EXPECT_EQ(cuhitch_kernel_launch(module.kernel("bounded").handle(), nullptr, nullptr, 0), null);
  EXPECT_EQ(cuhitch_kernel_launch(module.handle(), &one_thread, nullptr, 0),
            CUHITCH_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuhitch_graph_launch(shared.handle(), 0), CUHITCH_ERROR_INVALID_HANDLE);
}

TEST_F(FakeLaunch, NeverShowsTheDriverATruncatedImage) {
  const std::string cubin = samples::without_note(program().cubin());
  const cuhitch::Linker linker = cuhitch::Linker::create();
  const int before = calls("cuModuleLoadDataEx") + calls("cuLinkAddData");
  for (const std::string& cut : {cubin.substr(0, 100), store_ptx.substr(0, 100)}) {
    EXPECT_FAILS(Module::load_image(cut), CUHITCH_ERROR_INVALID_IMAGE, "cut short");
    EXPECT_FAILS(linker.add_image(cut), CUHITCH_ERROR_INVALID_IMAGE, "cut short");
  }
  EXPECT_EQ(calls("cuModuleLoadDataEx") + calls("cuLinkAddData"), before);
}

TEST_F(FakeLaunch, ChecksACompressedImageOnlyIfTheDriverTellsItsParameters) {
  const Module module = Module::load_image(samples::fatbinary_of(store_ptx, 52, true));
  const Kernel store = module.kernel("store");
  if (driver_version() >= 12040) {
    EXPECT_FAILS(store.launch({}, 1.0), CUHITCH_ERROR_INVALID_ARGUMENT, "takes 2 arguments");
    EXPECT_FAILS(module.kernel("k"), CUHITCH_ERROR_NAME_NOT_FOUND, "it has store");
  } else {
    EXPECT_EQ(store.parameter_count(), -1);
    EXPECT_FAILS(store.launch({}, nullptr, 1.0), CUHITCH_ERROR_INVALID_STATE,
                 "launch it unchecked");
    EXPECT_FAILS(module.kernel("k"), CUHITCH_ERROR_NAME_NOT_FOUND, "cannot be listed");
  }
}

TEST_F(FakeLaunch, RunsQueuedKernelsBeforeItUnloadsTheirModule) {
  const int before = FAKE(fake_kernels_run)();
  FAKE(fake_hold_work)(1);
  kernel("bounded").launch({});
  FAKE(fake_hold_work)(0);
  EXPECT_EQ(FAKE(fake_kernels_run)(), before + 1);
}

TEST_F(FakeLaunch, KeepsTheModulesOfAGraphAndNoOthers) {
  const Stream stream = Stream::create();
  const Stream other = Stream::create();
  const int unloads = calls("cuModuleUnload");
  Graph graph = stream.capture([&] {
    kernel("bounded").launch({1, 1, 0, stream});
    kernel("bounded").launch({1, 1, 0, other});
    kernel("shared").launch({1, 1, 100000, stream}, 0);
  });
  EXPECT_EQ(calls("cuModuleUnload"), unloads + 1);
  const int before = FAKE(fake_kernels_run)();
  graph.launch(other);
  graph.launch();
  EXPECT_EQ(FAKE(fake_kernels_run)(), before + 4);
  graph = {};
  EXPECT_EQ(calls("cuModuleUnload"), unloads + 3);
}

TEST_F(FakeLaunch, LetsGoOfTheModulesOfAStreamThatIsDestroyedInMidCapture) {
  const int live = live_objects();
  const int unloads = calls("cuModuleUnload");
  {
    const Stream stream = Stream::create();
    ASSERT_EQ(cuhitch_graph_begin_capture(Stream::wrap(stream.native()).handle()), CUHITCH_OK);
    kernel("bounded").launch({1, 1, 0, stream});
    EXPECT_GT(FAKE(fake_live_objects)(), live + 1);
  }
  EXPECT_EQ(calls("cuModuleUnload"), unloads + 1);
}

TEST_F(FakeLaunch, RefusesACaptureOutOfTurn) {
  const Stream stream = Stream::create();
  cuhitch_graph graph = 0;
  EXPECT_FAILS(Stream().capture([] {}), CUHITCH_ERROR_INVALID_ARGUMENT, "default stream");
  EXPECT_EQ(cuhitch_graph_end_capture(stream.handle(), &graph), CUHITCH_ERROR_INVALID_STATE);
  EXPECT_TRUE(stream.capture(
      [&] { EXPECT_FAILS(stream.capture([] {}), CUHITCH_ERROR_INVALID_STATE, "already"); }));
}

TEST_F(FakeLaunch, WorksFromManyThreadsWhileTheHandlesAreDestroyed) {
  Kernel shared = kernel("shared");
  const cuhitch_kernel handle = shared.handle();
  std::atomic<int> launched = 0;
  const auto launch_until_destroyed = [&] {
    cuhitch_launch_config config = one_thread;
    config.shared_memory = 100000;
    const cuhitch_argument zero{sizeof zero, CUHITCH_ARGUMENT_SIGNED, {}, 0};
    cuhitch_status status = CUHITCH_OK;
    while ((status = cuhitch_kernel_launch(handle, &config, &zero, 1)) == CUHITCH_OK) ++launched;
    EXPECT_EQ(status, CUHITCH_ERROR_INVALID_HANDLE) << cuhitch_last_error();
    launched += 1000;
  };
  std::vector<std::thread> threads;
  for (int count = 0; count < 4; ++count) threads.emplace_back(launch_until_destroyed);
  while (launched < 1000) std::this_thread::yield();
  shared = {};
  for (std::thread& thread : threads) thread.join();
}

TEST_F(FakeLaunch, RefusesWhatAResetHasTaken) {
  const Module module = Module::load(program());
  const Kernel bounded = module.kernel("bounded");
  const Graph graph = Stream::create().capture([] {});
  const cuhitch::Linker linker = cuhitch::Linker::create();
  linker.add_image(store_ptx);
  cuhitch::check(cuhitch_device_reset(0));
  EXPECT_FAILS(bounded.launch({}), CUHITCH_ERROR_CONTEXT_LOST, "reset");
  EXPECT_FAILS(module.global_variable("launches"), CUHITCH_ERROR_CONTEXT_LOST, "reset");
  EXPECT_FAILS(graph.launch(), CUHITCH_ERROR_CONTEXT_LOST, "reset");
  EXPECT_FAILS(linker.link(), CUHITCH_ERROR_CONTEXT_LOST, "reset");
}

TEST_F(FakeLaunch, ReportsEachFailureOfTheDriverAndLeaksNothing) {
  const Stream stream = Stream::create();
  const Module module = Module::load(program());
  const int made = new_objects();
  const auto work = [&] {
    const cuhitch::Linker linker = cuhitch::Linker::create();
    linker.add_image(store_ptx);
    const Kernel store = Module::load(linker.link()).kernel("store");
    static_cast<void>(store.suggest_block_size());
    static_cast<void>(module.global_variable("launches"));
    stream.capture([&] { store.launch({1, 1, 100000, stream}, nullptr, 1); }).launch(stream);
  };
  for (const char* function :
       {"cuLinkCreate", "cuLinkAddData", "cuLinkComplete", "cuModuleLoadDataEx",
        "cuModuleGetFunction", "cuModuleGetGlobal", "cuFuncGetAttribute", "cuFuncSetAttribute",
        "cuOccupancyMaxPotentialBlockSize", "cuStreamBeginCapture", "cuStreamGetCaptureInfo",
        "cuLaunchKernel", "cuGraphInstantiate", "cuGraphLaunch"}) {
    FAKE(fake_fail_call)(function, 1, 2);
    EXPECT_FAILS(work(), driver_status(2), function) << function;
    EXPECT_EQ(new_objects(), made) << function;
    EXPECT_NO_THROW(work()) << function;
  }
}

TEST_F(FakeLaunch, MovesOwnersWithoutLeakOrDoubleFree) {
  static_assert(!std::is_copy_constructible_v<Kernel> && !std::is_copy_assignable_v<Buffer>);
  static_assert(std::is_nothrow_move_constructible_v<Module>);
  Buffer first = Buffer::create(1);
  Buffer second = Buffer::create(2);
  second = std::move(first);
  EXPECT_FALSE(first);
  EXPECT_EQ(new_objects(), 1);
  EXPECT_EQ(Buffer::adopt(second.release()).size(), 1U);
}

TEST_F(FakeLaunch, ReachesTheRestOfTheFlatApiFromCpp) {
  const Stream stream = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const auto start = cuhitch::Event::create();
  const auto end = cuhitch::Event::create();
  const Buffer from = Buffer::from_host(std::array<char, 4>{1, 2, 3, 4});
  const Buffer to =
      driver_version() >= 11020 ? cuhitch::MemoryPool().allocate(6, stream) : Buffer::create(6);
  FAKE(fake_hold_work)(1);
  start.record(stream);
  to.fill(0, 9, 6, stream);
  to.copy(1, Buffer::wrap(from.info().device_address, 4), 1, 3, stream);
  end.record(stream);
  FAKE(fake_hold_work)(0);
  Stream().wait(end);
  cuhitch::synchronize();
  EXPECT_TRUE(end.done() && Stream::wrap(stream.native()).done());
  EXPECT_GT(start.elapsed_time(end), 0);
  EXPECT_EQ(to.to_vector<char>(), (std::vector<char>{9, 2, 3, 4, 9, 9}));
  EXPECT_FAILS(to.to_vector<int>(), CUHITCH_ERROR_WRONG_TYPE, "multiple");
  const cuhitch::Program with_header = cuhitch::compile(
      "#include \"k.h\"",
      {.options = {"-DNAME=k"}, .names = {"k"}, .headers = {{"k.h", "__global__ void NAME() {}"}}});
  EXPECT_EQ(with_header.lowered_name("k"), "_Z1kv");
}

}  // namespace
