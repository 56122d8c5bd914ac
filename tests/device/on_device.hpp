// What the tests of the flat API share. Unless its suite says otherwise, a test runs on the fake
// driver and on a real one, and must see the same.
#pragma once

#include <cuda.h>
#include <cuhitch/cuhitch.h>
#include <gtest/gtest.h>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "fakes/controls.hpp"
#include "support/process.hpp"

namespace on_device {

using Bytes = std::vector<std::uint8_t>;
using Destroy = cuhitch_status (*)(std::uint64_t);

// Compares a status or one of NVIDIA's codes, and looks for the words in the last error.
inline testing::AssertionResult gives(std::int32_t status, std::int32_t wanted,
                                      const std::string& words = "") {
  if (status == wanted && support::contains(cuhitch_last_error(), words)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "got " << cuhitch_status_name(status) << " (" << status << "), not "
         << cuhitch_status_name(wanted) << " with \"" << words << "\": " << cuhitch_last_error();
}

#define EXPECT_GIVES(...) EXPECT_TRUE(::on_device::gives(__VA_ARGS__))
#define EXPECT_OK(...) EXPECT_GIVES(__VA_ARGS__, 0)
#define ASSERT_OK(...) ASSERT_TRUE(::on_device::gives(__VA_ARGS__, 0))

inline cuhitch_status from_driver(CUresult code) {
  return cuhitch_status_make(CUHITCH_DOMAIN_DRIVER, static_cast<std::int32_t>(code));
}

#ifndef _WIN32
// What `work` returns in a fork, which ends as a worker does, without exit handlers; or -1.
inline int result_in_fork(const std::function<int()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) _exit(work());
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
#endif

inline constexpr std::uint64_t mebibyte = 1U << 20U;

// These two load nothing, so that the process can still fork.
inline bool is_fake() {
  static const bool answer = support::required_variable("CUHITCH_TEST_DRIVER") == "fake";
  return answer;
}

inline bool lacks_gpu() {
  const auto has_none = [] { return cuInit(0) == CUDA_SUCCESS ? 0 : 1; };
#ifdef _WIN32
  return !is_fake() && has_none() == 1;
#else
  static const bool answer = !is_fake() && result_in_fork(has_none) == 1;
  return answer;
#endif
}

// The value that a function writes through its last parameter.
template <class T, class Function, class... Arguments>
T ask(const Function& function, Arguments... arguments) {
  T value{};
  if constexpr (requires { value.struct_size; }) value.struct_size = sizeof value;
  EXPECT_OK(function(arguments..., &value));
  return value;
}

inline CUcontext current_context() {
  return ask<CUcontext>(cuCtxGetCurrent);
}

inline CUstream native_of(cuhitch_stream stream) {
  return static_cast<CUstream>(ask<void*>(cuhitch_stream_get_native, stream));
}

inline cuhitch_buffer_info info_of(cuhitch_buffer buffer) {
  return ask<cuhitch_buffer_info>(cuhitch_buffer_get_info, buffer);
}

inline std::uint64_t size_of(cuhitch_buffer buffer) {
  return ask<cuhitch_buffer_info>(cuhitch_buffer_describe, buffer).size;
}

inline cuhitch_memory_info what_is(const void* address) {
  return ask<cuhitch_memory_info>(cuhitch_memory_get_info, address);
}

inline bool is_done(cuhitch_stream stream) {
  return ask<std::int32_t>(cuhitch_stream_query, stream) == 1;
}

inline Bytes content_of(cuhitch_buffer buffer) {
  Bytes bytes(size_of(buffer));
  EXPECT_OK(cuhitch_buffer_read(buffer, 0, bytes.data(), bytes.size()));
  return bytes;
}

inline void on_new_thread(const std::function<void()>& work) {
  std::thread(work).join();
}

// Host memory that shares no page with other memory, so that it can be registered.
struct alignas(4096) Page {
  std::array<std::uint8_t, 4096> bytes{};
};

// Holds up a stream for as long as it lives. A real stream goes on by itself after `patience`,
// and a fake one as soon as something waits for it.
class Gate {
 public:
  static constexpr std::chrono::milliseconds briefly{100};

  explicit Gate(cuhitch_stream stream, std::chrono::milliseconds patience = briefly * 100) {
    if (is_fake()) {
      FAKE(fake_hold_work)(1);
      return;
    }
    using Wait = std::function<void()>;
    auto* wait = new Wait([opened = opening_.get_future().share(), patience] {
      static_cast<void>(opened.wait_for(patience));
    });
    EXPECT_OK(cuLaunchHostFunc(
        native_of(stream), [](void* work) { (*std::unique_ptr<Wait>(static_cast<Wait*>(work)))(); },
        wait));
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    opening_.set_value();
    if (is_fake()) FAKE(fake_hold_work)(0);
  }

 private:
  std::promise<void> opening_;
};

// Makes objects, and destroys those that are left.
class Maker {
 public:
  Maker() = default;
  Maker(const Maker&) = delete;
  Maker& operator=(const Maker&) = delete;
  virtual ~Maker() { destroy_all(); }

  template <class Function, class... Arguments>
  std::uint64_t make(Destroy destroy, Function create, Arguments... arguments) {
    return made_.emplace_back(destroy, ask<std::uint64_t>(create, arguments...)).second;
  }
  template <class Function, class... Arguments>
  cuhitch_buffer buffer_from(Function create, Arguments... arguments) {
    return make(cuhitch_buffer_destroy, create, arguments...);
  }
  cuhitch_buffer new_buffer(std::uint64_t size, std::int32_t kind = CUHITCH_MEMORY_DEVICE,
                            std::uint32_t flags = 0) {
    return buffer_from(cuhitch_buffer_create, kind, size, flags);
  }
  cuhitch_buffer new_buffer_of(const Bytes& bytes) {
    const cuhitch_buffer buffer = new_buffer(bytes.size());
    EXPECT_OK(cuhitch_buffer_write(buffer, 0, bytes.data(), bytes.size()));
    return buffer;
  }
  cuhitch_stream new_stream(std::uint32_t flags = 0, std::int32_t priority = 0) {
    return make(cuhitch_stream_destroy, cuhitch_stream_create, flags, priority);
  }
  cuhitch_event new_event(std::uint32_t flags = 0) {
    return make(cuhitch_event_destroy, cuhitch_event_create, flags);
  }
  cuhitch_pool new_pool(std::int32_t device = 0) {
    return make(cuhitch_pool_destroy, cuhitch_pool_create, device);
  }

  // On a fake: takes as many pools as the driver has made, which must all be spare.
  void take_every_pool(std::int32_t device = 0) {
    const int made = FAKE(fake_pools_made)(device);
    for (int count = 0; count < made; ++count) new_pool(device);
    EXPECT_EQ(FAKE(fake_pools_made)(device), made) << "a pool was lost";
  }

  void destroy_all() {
    for (; !made_.empty(); made_.pop_back()) {
      const cuhitch_status status = made_.back().first(made_.back().second);
      if (status != CUHITCH_ERROR_INVALID_HANDLE) {
        EXPECT_OK(status);
      }
    }
  }

 private:
  std::vector<std::pair<Destroy, std::uint64_t>> made_;
};

// For tests that run in a child: this process loads nothing.
class InChild : public testing::Test, public Maker {
 protected:
  void SetUp() override {
    if (lacks_gpu()) GTEST_SKIP() << "there is no GPU";
  }
};

// For tests that share this process. Each must give back all that it took.
class OnDevice : public InChild {
 protected:
  void SetUp() override {
    InChild::SetUp();
    if (IsSkipped()) return;
    ASSERT_OK(cuhitch_device_set_current(0));
  }

  void TearDown() override {
    destroy_all();
    if (is_fake()) {
      for (int device = ask<std::int32_t>(cuhitch_device_count); device-- > 0;) {
        if (FAKE(fake_live_objects)() != 0) {
          EXPECT_OK(cuhitch_device_trim(device));
        }
      }
      EXPECT_EQ(FAKE(fake_live_objects)(), 0);
    }
  }
};

}  // namespace on_device
