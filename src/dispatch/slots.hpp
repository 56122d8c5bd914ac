// One slot for each function of the mirror. A quick slot, as the driver, the runtime and NVRTC
// have, starts at its stub, and holds the real function or its adapter from the first call on. It
// stays at the stub while the function is absent, and while calls are logged. The other libraries'
// calls always go through a stub, which costs nanoseconds and saves a third of their size.
#pragma once

#include <atomic>
#include <cstddef>

#include "api/slot_ids.hpp"

namespace hitch::dispatch {

using Address = void (*)();

#ifdef __ELF__
[[gnu::visibility("hidden")]]
#endif
extern Address slots[quick_slot_count];

constexpr std::size_t index_of(Slot slot) {
  return static_cast<std::size_t>(slot);
}

template <class Pointer>
[[gnu::always_inline]] inline Pointer load_address(Address& place) {
  return reinterpret_cast<Pointer>(std::atomic_ref(place).load(std::memory_order_acquire));
}

// Sends every slot back to its stub.
void restart_slots() noexcept;

}  // namespace hitch::dispatch

// HITCH_RAW(cuStreamQuery, stream) gives the library's own code, and leaves the last error alone.
#define HITCH_RAW(function, ...)                                                              \
  ::hitch::dispatch::load_address<decltype(&function)>(                                       \
      ::hitch::dispatch::slots[static_cast<std::size_t>(::hitch::dispatch::Slot::function)])( \
      __VA_ARGS__)
