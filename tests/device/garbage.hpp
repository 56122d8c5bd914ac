// What the tests of dropped objects share.
#pragma once

#include <set>

#include "device/on_device.hpp"

namespace on_device {

using Tokens = std::multiset<std::uint64_t>;

inline constexpr std::uint64_t keeper = 77;
// The least that the driver gives back.
inline constexpr std::uint64_t page = 2 * mebibyte;

inline Tokens collected(std::uint64_t by = keeper) {
  std::array<std::uint64_t, 16> tokens{};
  const auto count = ask<std::uint64_t>(cuhitch_collect, by, tokens.data(), tokens.size());
  return {tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(count)};
}

inline std::uint64_t held_memory() {
  return ask<std::uint64_t>(cuhitch_device_get_held_memory, 0);
}

// Without cuhitch_device_get_memory, which gives memory back first.
inline std::uint64_t free_for_others() {
  std::size_t free_size = 0;
  std::size_t total = 0;
  EXPECT_OK(cuMemGetInfo(&free_size, &total));
  return free_size;
}

// For what the reaper does in its own time.
inline bool soon(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 30000 && !holds(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return holds();
}

class Garbage : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    ASSERT_OK(cuhitch_device_trim(0));
  }

  // A stream of each kind that cuhitch follows in a way of its own.
  std::vector<cuhitch_stream> every_kind_of_stream() {
    const cuhitch_stream own = new_stream(CUHITCH_STREAM_NON_BLOCKING);
    const auto wrap = [&](CUstream native) {
      return make(cuhitch_stream_destroy, cuhitch_stream_wrap, native);
    };
    return {0, own, wrap(native_of(new_stream(CUHITCH_STREAM_NON_BLOCKING))),
            wrap(CU_STREAM_LEGACY), wrap(CU_STREAM_PER_THREAD)};
  }
};

}  // namespace on_device
