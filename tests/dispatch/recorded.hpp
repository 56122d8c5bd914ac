// Runs a scenario against the recording fakes of given versions.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "dispatch/tables.hpp"
#include "support/process.hpp"

namespace recorded {

// Both are a FAKE_VERSION.
struct Versions {
  int runtime;
  int driver;
};

// For each route, whether a scenario has called its adapter. The scenarios' processes share it.
inline std::span<bool> routes_taken() {
  const std::size_t count = hitch::dispatch::routes().size();
  static void* const memory =
      mmap(nullptr, count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {static_cast<bool*>(memory), count};
}

// Only a call puts an adapter in its slot.
inline void note_routes(std::span<bool> taken) {
  for (std::size_t index = 0; index < taken.size(); ++index) {
    const hitch::dispatch::Route& route = hitch::dispatch::routes()[index];
    const std::size_t slot = index_of(route.slot);
    // The libraries without quick slots have no such fakes.
    taken[index] |=
        slot >= hitch::dispatch::quick_slot_count || hitch::dispatch::slots[slot] == route.adapter;
  }
}

inline void on(Versions versions, const std::function<void()>& scenario) {
  SCOPED_TRACE(testing::Message() << "cudart " << versions.runtime << ", driver "
                                  << versions.driver);
  const std::span<bool> taken = routes_taken();
  support::in_fresh_process([&] {
    const auto pin = [](const char* variable, const std::string& fake, int version) {
      support::set_variable(variable, support::required_variable(fake + std::to_string(version)));
    };
    pin("CUHITCH_RUNTIME", "FAKE_RUNTIME_", versions.runtime);
    pin("CUHITCH_DRIVER", "FAKE_DRIVER_", versions.driver);
    scenario();
    note_routes(taken);
  });
}

// What both fakes were asked since the last time: the runtime's calls, then the driver's.
inline std::string calls() {
  std::string all;
  for (const int library : {CUHITCH_LIBRARY_RUNTIME, CUHITCH_LIBRARY_DRIVER}) {
    void* take = nullptr;
    EXPECT_EQ(cuhitch_library_get_symbol(library, "fake_take_calls", &take), CUHITCH_OK)
        << cuhitch_last_error();
    const std::string some = take != nullptr ? reinterpret_cast<const char* (*)()>(take)() : "";
    all += all.empty() || some.empty() ? some : " " + some;
  }
  return all;
}

// For EXPECT_TRUE: the call succeeded, and exactly this reached the libraries.
inline testing::AssertionResult passed_on(int code, const std::string& expected) {
  const std::string seen = calls();
  if (code == 0 && seen == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "code " << code << ", calls " << seen << "; " << cuhitch_last_error();
}

// For EXPECT_TRUE: the call failed for this reason, and reached no library.
inline testing::AssertionResult refused(int code, const std::string& reason) {
  const std::string seen = calls();
  if (code == CUDA_ERROR_NOT_SUPPORTED && seen.empty() &&
      support::contains(cuhitch_last_error(), reason)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "code " << code << ", calls " << seen << "; " << cuhitch_last_error();
}

template <class Pointer = void*>
Pointer id(std::uintptr_t number) {
  return reinterpret_cast<Pointer>(number);  // NOLINT(performance-no-int-to-ptr)
}

// An output full of leftovers.
template <class T>
T dirty() {
  T value;
  std::memset(&value, 0x5a, sizeof value);
  return value;
}

// What the fakes' FILL writes to an int.
inline constexpr int filled = 0x01010101;

}  // namespace recorded
