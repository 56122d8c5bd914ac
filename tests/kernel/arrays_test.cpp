// Arrays in a launch: where it runs, what it is ordered with, and what it keeps. These need the
// fake driver, whose streams can be held.
#include <cuda.h>

#include "fakes/controls.hpp"
#include "kernel/driver_test.hpp"

namespace {

using cuhitch::Buffer;
using cuhitch::Kernel;
using cuhitch::Module;
using cuhitch::Stream;

class FakeArrays : public samples::DriverTest {
 protected:
  static constexpr std::uint64_t array_keeper = 9;

  void SetUp() override {
    DriverTest::SetUp();
    static const cuhitch::Program program = samples::compile(R"(
      struct Small { int a; };
      struct View { float* at; };
      extern "C" __global__ void two(float*, float*) {}
      extern "C" __global__ void small(Small) {}
      extern "C" __global__ void view(View) {})");
    module = Module::load(program);
    two = module.kernel("two");
    memory = Buffer::create(64);
    side = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
    other = Stream::create(CUHITCH_STREAM_NON_BLOCKING);
    // With work on each, no wait can be left out as needless.
    FAKE(fake_hold_work)(1);
    for (const Stream* stream : std::array<const Stream*, 3>{&side, &other, &usual})
      memory.fill(0, 0, 4, *stream);
  }
  void TearDown() override {
    FAKE(fake_hold_work)(0);
    cuhitch::synchronize();
    collected();
  }

  static std::uint64_t collected() {
    std::array<std::uint64_t, 8> tokens{};
    return cuhitch::detail::get<std::uint64_t>(cuhitch_collect, array_keeper, tokens.data(),
                                               tokens.size());
  }

  [[nodiscard]] cuhitch_array array_on(const Stream& home) const {
    return {sizeof(cuhitch_array),
            CUHITCH_ELEMENT_FLOAT32,
            0,
            0,
            0,
            memory.info().device_address,
            64,
            home.native(),
            1,
            CUHITCH_HOME_FRAMEWORK,
            0,
            0,
            nullptr,
            nullptr};
  }

  // The stream, the waits and the events of a launch.
  using Seen = std::tuple<void*, int, int>;

  template <class... Arguments>
  Seen launch(const Kernel& kernel, const Stream& named, const Arguments&... arguments) {
    const int waits = FAKE(fake_call_count)("cuStreamWaitEvent");
    const int events = FAKE(fake_call_count)("cuEventRecord");
    config.stream = named.handle();
    const std::array list{cuhitch::detail::to_argument(arguments)...};
    cuhitch::check(cuhitch_kernel_launch(kernel.handle(), &config, list.data(), list.size()));
    return {FAKE(fake_launch_stream)(), FAKE(fake_call_count)("cuStreamWaitEvent") - waits,
            FAKE(fake_call_count)("cuEventRecord") - events};
  }

  Module module;
  Kernel two;
  Buffer memory;
  Stream side;
  Stream other;
  const Stream usual;
  cuhitch_launch_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, 0, nullptr, 0, 0,
                               array_keeper,  nullptr,   0};
};

TEST_F(FakeArrays, AtHomeNeedNoEventAndAreNotKept) {
  for (const Stream* home : std::initializer_list<const Stream*>{&side, &usual}) {
    for (const Stream* named : {&usual, home}) {
      const cuhitch_array array = array_on(*home);
      EXPECT_EQ(launch(two, *named, array, nullptr), Seen(home->native(), 0, 0));
      EXPECT_EQ(array.is_kept, 0);
    }
  }
}

TEST_F(FakeArrays, WithNoStreamNamedAreOrderedBothWaysWithEveryOtherHome) {
  const cuhitch_array first = array_on(usual);
  EXPECT_EQ(launch(two, usual, first, array_on(side)), Seen(side.native(), 2, 2));
  EXPECT_EQ(first.is_kept, 0);
  EXPECT_EQ(launch(two, usual, array_on(other), array_on(side)), Seen(other.native(), 2, 2));
  // The third event tells when the buffer is free.
  EXPECT_EQ(launch(two, usual, Buffer::create(4), array_on(side)), Seen(side.native(), 2, 3));
}

TEST_F(FakeArrays, OnANamedStreamComeAfterTheirHomeAndAreKeptUntilDone) {
  const cuhitch_array array = array_on(side);
  EXPECT_EQ(launch(two, other, array, memory), Seen(other.native(), 1, 2));
  EXPECT_EQ(array.is_kept, 1);
  EXPECT_EQ(collected(), 0);
  other.synchronize();
  EXPECT_EQ(collected(), 1);
}

TEST_F(FakeArrays, AnAddressOrAStructHasTheDefaultStreamAndTheFrameworks) {
  void* current = side.native();
  config.framework_streams = &current;
  config.framework_stream_count = 1;
  void* address = memory.info().device_address;
  EXPECT_EQ(launch(two, usual, address, nullptr), Seen(current, 2, 2));
  EXPECT_EQ(launch(module.kernel("view"), usual, std::array{address}), Seen(current, 2, 2));
  EXPECT_EQ(launch(two, other, address, nullptr), Seen(other.native(), 1, 1));
  EXPECT_EQ(launch(two, usual, nullptr, nullptr), Seen(nullptr, 0, 0));
  EXPECT_EQ(launch(module.kernel("small"), usual, std::array{1}), Seen(nullptr, 0, 0));
}

TEST_F(FakeArrays, AWrappedBufferHasTheHomesOfAnAddress) {
  void* current = side.native();
  config.framework_streams = &current;
  config.framework_stream_count = 1;
  cuhitch_array array = array_on(usual);
  array.buffer = memory.handle();
  EXPECT_EQ(launch(two, usual, array, nullptr), Seen(nullptr, 0, 0));
  array.flags = CUHITCH_ARRAY_WRAPPED;
  EXPECT_EQ(launch(two, usual, array, nullptr), Seen(current, 2, 3));
  array.element_type = CUHITCH_ELEMENT_INT32;
  EXPECT_THROW(launch(two, usual, array, nullptr), cuhitch::Error);
}

TEST_F(FakeArrays, AParameterTellsWhetherItMayHoldAnAddress) {
  EXPECT_EQ(two.parameter(0).may_hold_address, 1);
  EXPECT_EQ(module.kernel("view").parameter(0).may_hold_address, 1);
  EXPECT_EQ(module.kernel("small").parameter(0).may_hold_address, 0);
}

TEST_F(FakeArrays, AnyLaunchThatNamesNoStreamJoinsAFrameworksCapture) {
  void* current = side.native();
  config.framework_streams = &current;
  config.framework_stream_count = 1;
  EXPECT_EQ(std::get<0>(launch(two, usual, memory, nullptr)), nullptr);
  const cuhitch::Graph graph = side.capture([&] {
    EXPECT_EQ(launch(two, usual, memory, nullptr), Seen(current, 0, 0));
    EXPECT_EQ(launch(two, usual, nullptr, nullptr), Seen(current, 0, 0));
    EXPECT_EQ(launch(two, other, nullptr, nullptr), Seen(other.native(), 0, 0));
  });
}

TEST_F(FakeArrays, InACaptureAreOrderedWithNothingOutsideIt) {
  const cuhitch_array array = array_on(side);
  cuhitch::Graph graph = side.capture(
      [&] { EXPECT_EQ(launch(two, usual, array_on(other), array), Seen(side.native(), 0, 0)); });
  EXPECT_EQ(array.is_kept, 1);
  cuhitch::synchronize();
  EXPECT_EQ(collected(), 0);
  graph = {};
  cuhitch::synchronize();
  EXPECT_EQ(collected(), 2);
}

// The kernel may have been given the dropped buffer's address by an earlier one.
TEST_F(FakeArrays, AKernelOnAnotherLibrarysStreamKeepsDroppedMemoryFromReuse) {
  cuhitch::synchronize();
  cuhitch::check(cuhitch_device_trim(0));
  Buffer scratch = Buffer::create(4096);
  launch(two, usual, scratch, nullptr);
  usual.synchronize();
  launch(two, Stream::wrap(side.native()), nullptr, nullptr);
  scratch.drop();
  const int allocations = FAKE(fake_call_count)("cuMemAlloc");
  const Buffer unrelated = Buffer::create(4096);
  EXPECT_EQ(FAKE(fake_call_count)("cuMemAlloc"), allocations + 1);
}

TEST_F(FakeArrays, ALaunchThatMustNotWaitSaysSoBeforeTheQueueIsFull) {
  const auto try_launch = [&] {
    config.flags = CUHITCH_CONFIG_NO_WAIT;
    config.stream = side.handle();
    const std::array list{cuhitch::detail::to_argument(nullptr),
                          cuhitch::detail::to_argument(memory)};
    return cuhitch_kernel_launch(two.handle(), &config, list.data(), list.size());
  };
  launch(two, side, nullptr, nullptr);
  int count = 0;
  while (count < 2000 && try_launch() == CUHITCH_OK) ++count;
  EXPECT_TRUE(count > 500 && count < 700) << count;
  EXPECT_EQ(try_launch(), CUHITCH_ERROR_WOULD_BLOCK);
  side.synchronize();
  EXPECT_EQ(try_launch(), CUHITCH_OK);
}

TEST_F(FakeArrays, AnEarlierFaultNamesNoKernelAndSaysHowToFindTheGuiltyOne) {
  const auto error_after_fault = [&](const Kernel& kernel) -> std::string {
    FAKE(fake_fail_call)("cuLaunchKernel", 1, CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_THROW(launch(kernel, usual, std::array{1}), cuhitch::Error);
    return cuhitch_last_error();
  };
  const std::string later = error_after_fault(module.kernel("small"));
  EXPECT_PRED2(support::contains, later, "CUDA_LAUNCH_BLOCKING=1");
  EXPECT_FALSE(support::contains(later, "small"));
  support::set_variable("CUDA_LAUNCH_BLOCKING", "1");
  EXPECT_PRED2(support::contains, error_after_fault(module.kernel("small")), "small has faulted");
  support::unset_variable("CUDA_LAUNCH_BLOCKING");
}

}  // namespace
