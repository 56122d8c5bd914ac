// Large copies between pageable memory and a device.
#include "device/on_device.hpp"

namespace on_device {
namespace {

// Not a whole number of chunks. The first copy of this size sets the staging up.
constexpr std::uint64_t large_size = (65 * mebibyte) + 12345;

Bytes pattern(std::uint64_t size, std::uint8_t start) {
  Bytes bytes(size);
  for (std::uint64_t index = 0; index < size; index += 4093) {
    bytes[index] = static_cast<std::uint8_t>(start + (index % 251));
  }
  bytes.back() = start;
  return bytes;
}

class LargeCopies : public OnDevice {
 protected:
  static void use_threads(const char* count) {
    support::set_variable("CUHITCH_COPY_THREADS", count);
  }

  void SetUp() override {
    OnDevice::SetUp();
    use_threads("4");
  }
  void TearDown() override {
    use_threads("");
    OnDevice::TearDown();
  }
};

TEST_F(LargeCopies, ArriveWholeAtAnyOffsetAndTouchNothingElse) {
  const Bytes sent = pattern(large_size, 1);
  const cuhitch_buffer buffer = new_buffer(large_size + 6);
  EXPECT_OK(cuhitch_buffer_fill(buffer, 0, 0xee, large_size + 6));
  EXPECT_OK(cuhitch_buffer_write(buffer, 3, sent.data(), large_size));
  Bytes expected(3, 0xee);
  expected.insert(expected.end(), sent.begin(), sent.end());
  expected.insert(expected.end(), 3, 0xee);
  EXPECT_TRUE(content_of(buffer) == expected);
  use_threads("1");
  EXPECT_TRUE(content_of(buffer) == expected);
}

TEST_F(LargeCopies, ComeAfterTheWorkThatTheDefaultStreamWaitsFor) {
  const cuhitch_buffer buffer = new_buffer_of(pattern(large_size, 1));
  for (const cuhitch_stream stream : {cuhitch_stream{0}, new_stream()}) {
    const auto value = static_cast<std::uint8_t>(stream == 0 ? 5 : 6);
    const Gate gate(stream, Gate::briefly * 3);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, value, large_size, stream));
    EXPECT_TRUE(content_of(buffer) == Bytes(large_size, value));
  }
}

TEST_F(LargeCopies, WorkOnSeveralThreadsAtOnceAndAfterAReset) {
  const auto there_and_back = [](std::uint8_t start) {
    const Bytes sent = pattern(large_size, start);
    Maker maker;
    EXPECT_TRUE(content_of(maker.new_buffer_of(sent)) == sent);
  };
  std::thread other(there_and_back, 1);
  there_and_back(2);
  other.join();
  ASSERT_OK(cuhitch_device_reset(0));
  there_and_back(3);
}

using InjectedFailureOfLargeCopies = LargeCopies;

TEST_F(InjectedFailureOfLargeCopies, LeavesThemToTheDriver) {
  const cuhitch_buffer buffer = new_buffer(large_size);
  std::uint8_t start = 0;
  for (const char* function :
       {"cuMemHostAlloc", "cuEventCreate", "cuMemcpyAsync", "cuEventSynchronize"}) {
    const Bytes sent = pattern(large_size, ++start);
    FAKE(fake_fail_call)(function, 1, CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_OK(cuhitch_buffer_write(buffer, 0, sent.data(), large_size));
    EXPECT_STREQ(FAKE(fake_failed_call)(), function);
    EXPECT_TRUE(content_of(buffer) == sent);
  }
  use_threads("1");
  const int before = FAKE(fake_call_count)("cuMemcpyAsync");
  content_of(buffer);
  EXPECT_EQ(FAKE(fake_call_count)("cuMemcpyAsync"), before + 1);
}

}  // namespace
}  // namespace on_device
