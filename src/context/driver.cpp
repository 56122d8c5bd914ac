#include "context/driver.hpp"

#include <bit>
#include <functional>
#include <optional>
#include <string>

#include "dispatch/calls.hpp"
#include "platform/process.hpp"

namespace hitch::device {

constinit std::atomic<DriverState> driver_state{DriverState::unused};

namespace {

constinit std::atomic<std::int32_t> known_count{0};
constinit std::atomic<std::int32_t> known_version{0};

Failure forked() {
  return fail(CUHITCH_ERROR_FORKED,
              "this process was forked after CUDA was initialised, and CUDA cannot work in such a "
              "child; fork before the first call that touches a device, or start a new process");
}

Failure exiting() {
  return fail(CUHITCH_ERROR_EXITING,
              "the process is exiting and the driver has shut down; finish GPU work before exit");
}

void note_fork() {
  if (driver_state != DriverState::unused) driver_state = DriverState::forked;
}

bool change_state(DriverState from, DriverState to) {
  return driver_state.compare_exchange_strong(from, to);
}

Result<> ask_driver() {
  const CUresult code = HITCH_RAW(cuInit, 0);
  // What the driver says in a child if another library initialised it in the parent.
  if (code == CUDA_ERROR_NOT_INITIALIZED) return forked();
  if (code == CUDA_ERROR_DEINITIALIZED) return exiting();
  HITCH_TRY(dispatch::check_driver("cuInit", code));
  int version = 0;
  int count = 0;
  HITCH_TRY(HITCH_DRIVER(cuDriverGetVersion, &version));
  HITCH_TRY(HITCH_DRIVER(cuDeviceGetCount, &count));
  if (count == 0) return dispatch::driver_failure("cuInit", CUDA_ERROR_NO_DEVICE);
  known_version = version;
  known_count = count;
  return {};
}

// Whether there is a driver that nobody in this process has initialised.
bool is_untouched() {
  int count = 0;
  return driver_state == DriverState::unused &&
         HITCH_RAW(cuDeviceGetCount, &count) == CUDA_ERROR_NOT_INITIALIZED;
}

// Only cuInit knows whether a GPU can be used: NVML lists GPUs that CUDA then fails on. An answer
// stands for this process, until it chooses other devices.
std::optional<bool> answer_of_a_child() {
  // The lowest bit is the answer, and the next is set so that no key is 0.
  static constinit std::atomic<std::size_t> remembered{0};
  const std::string circumstances = std::to_string(platform::process_id()) + " " +
                                    platform::variable("CUDA_VISIBLE_DEVICES").value_or("all");
  const std::size_t key = std::hash<std::string>{}(circumstances) | 3U;
  if (const std::size_t known = remembered; (known | 1U) == key) return known == key;
  const auto answer = platform::ask_in_child([]() noexcept { return bool(start_driver()); });
  if (answer) remembered = *answer ? key : key - 1;
  return answer;
}

}  // namespace

bool is_available() {
  const std::optional<bool> answer = is_untouched() ? answer_of_a_child() : std::nullopt;
  // Another thread may have begun meanwhile, and then the child was forked too late.
  return answer && is_untouched() ? *answer : bool(initialise());
}

// Without a lock, which a fork could leave held. Threads that race here do the same work twice.
Result<> start_driver() {
  if (driver_state == DriverState::forked) return forked();
  if (driver_state == DriverState::exiting) return exiting();
  static constinit std::atomic<bool> is_watching_forks{false};
  if (!is_watching_forks.exchange(true)) platform::at_fork(nullptr, nullptr, note_fork);

  change_state(DriverState::unused, DriverState::starting);
  if (auto asked = ask_driver(); !asked) {
    change_state(DriverState::starting, DriverState::unused);
    return asked;
  }
  if (change_state(DriverState::starting, DriverState::ready) ||
      change_state(DriverState::unused, DriverState::ready)) {
    // Registered after the driver's own handlers, so it runs before them.
    platform::at_exit([] { change_state(DriverState::ready, DriverState::exiting); });
  }
  return {};
}

std::int32_t driver_version() {
  return known_version.load(std::memory_order_relaxed);
}

Result<std::int32_t> device_count() {
  HITCH_TRY(initialise());
  return known_count.load();
}

Result<> require_device(std::int32_t device) {
  HITCH_LET(count, device_count());
  if (device >= 0 && device < count) return {};
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "there is no device ", device, "; choose one from 0 to ",
              count - 1, ", or check CUDA_VISIBLE_DEVICES");
}

Result<std::int32_t> device_attribute(std::int32_t device, std::int32_t attribute) {
  HITCH_TRY(require_device(device));
  // A number beyond the enum's bits cannot be passed as one.
  constexpr auto attribute_limit =
      static_cast<std::int32_t>(std::bit_ceil(unsigned{CU_DEVICE_ATTRIBUTE_MAX} + 1));
  int value = 0;
  const CUresult code = attribute > 0 && attribute < attribute_limit
                            ? HITCH_RAW(cuDeviceGetAttribute, &value,
                                        static_cast<CUdevice_attribute>(attribute), device)
                            : CUDA_ERROR_INVALID_VALUE;
  if (code == CUDA_ERROR_INVALID_VALUE) {
    return fail(dispatch::driver_failure("cuDeviceGetAttribute", code).status(),
                "this driver has no device attribute ", attribute,
                "; check the number, or update the driver");
  }
  HITCH_TRY(dispatch::check_driver("cuDeviceGetAttribute", code));
  return value;
}

bool has_pools(std::int32_t device) {
  constexpr std::int32_t first_version_with_pools = 11020;
  if (driver_version() < first_version_with_pools) return false;
  const auto answer = device_attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  return answer && *answer != 0;
}

Result<std::int32_t> compute_capability(std::int32_t device) {
  HITCH_LET(major, device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  HITCH_LET(minor, device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  return (major * 10) + minor;
}

}  // namespace hitch::device
