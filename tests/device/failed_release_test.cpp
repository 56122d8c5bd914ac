// A driver that fails while the reaper or a reset gives memory back.
#include <atomic>

#include "device/garbage.hpp"

namespace on_device {
namespace {

#ifndef _WIN32
class InjectedFailureOfTheReaper : public Garbage {
 protected:
  void TearDown() override {
    FAKE(fake_fail_call)(nullptr, 0, 0);
    Garbage::TearDown();
  }

  // Gives the address of memory that is now set aside, beyond the bound, and was under work when
  // the reaper came. The fake aborts if it is freed too soon.
  void* drop_for_a_reaper_that_fails_in(const char* function) {
    const cuhitch_buffer buffer = new_buffer(free_for_others() / 32);
    void* address = info_of(buffer).device_address;
    {
      const Gate gate(0);
      EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, 0));
      FAKE(fake_fail_reaper_call)(function, 1, CUDA_ERROR_OPERATING_SYSTEM);
      EXPECT_OK(cuhitch_drop(buffer));
      std::this_thread::sleep_for(Gate::briefly / 5);
      EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_DEVICE);
    }
    EXPECT_TRUE(soon([] { return FAKE(fake_failed_call)() != nullptr; })) << function;
    return address;
  }
};

TEST_F(InjectedFailureOfTheReaper, BeforeTheFreeOnlyPutsItOff) {
  for (const char* function :
       {"cuCtxGetId", "cuCtxGetCurrent", "cuCtxPushCurrent", "cuEventQuery"}) {
    const void* address = drop_for_a_reaper_that_fails_in(function);
    ASSERT_TRUE(soon([&] { return what_is(address).kind == CUHITCH_MEMORY_HOST; })) << function;
    EXPECT_EQ(held_memory(), 0);
  }
}

TEST_F(InjectedFailureOfTheReaper, InTheFreeIsLoggedAndLeavesTheMemoryToItsContext) {
  testing::internal::CaptureStderr();
  EXPECT_OK(cuhitch_log_set(CUHITCH_LOG_MEMORY));
  const void* address = drop_for_a_reaper_that_fails_in("cuMemFree");
  EXPECT_OK(cuhitch_device_trim(0));
  EXPECT_OK(cuhitch_log_set(0));
  EXPECT_PRED2(support::contains, testing::internal::GetCapturedStderr(),
               "could not be freed: cuMemFree");
  EXPECT_EQ(held_memory(), 0);
  EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_DEVICE);
  ASSERT_OK(cuhitch_device_reset(0));
  EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_HOST);
}
#endif

using InjectedFailureOfAReset = OnDevice;

TEST_F(InjectedFailureOfAReset, DisturbsNoOtherThread) {
  const cuhitch_buffer kept = new_buffer_of({5});
  std::atomic<bool> is_over{false};
  std::thread resetting([&] {
    for (int round = 0; round < 500; ++round) {
      FAKE(fake_fail_call)("cuDevicePrimaryCtxReset", 1, CUDA_ERROR_UNKNOWN);
      EXPECT_GIVES(cuhitch_device_reset(0), from_driver(CUDA_ERROR_UNKNOWN));
      std::this_thread::yield();
    }
    is_over = true;
  });
  while (!is_over && !HasFailure()) {
    EXPECT_OK(cuhitch_buffer_destroy(ask<cuhitch_buffer>(cuhitch_buffer_create, 1, 16, 0)));
    EXPECT_EQ(content_of(kept), Bytes{5});
  }
  resetting.join();
}

TEST_F(InjectedFailureOfAReset, IsReportedIfAFaultOutlastsIt) {
  FAKE(fake_fault)(CUDA_ERROR_ILLEGAL_ADDRESS);
  const cuhitch_status fault = from_driver(CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_GIVES(cuhitch_device_synchronize(0), fault, "the process must restart");
  FAKE(fake_fail_call)("cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_GIVES(cuhitch_device_reset(0), fault, "the reset did not help");
}

}  // namespace
}  // namespace on_device
