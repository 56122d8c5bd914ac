// Which contexts cuhitch has met, and when each ended.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "status/result.hpp"

namespace hitch::device {

struct Ledger;

// What is known of the contexts at one address. Never freed.
struct alignas(64) ContextRecord {
  CUcontext native = nullptr;
  ContextRecord* next = nullptr;
  // Null until something is held for the context.
  std::atomic<Ledger*> ledger{nullptr};
  // Odd while a context lives there.
  std::atomic<std::uint32_t> epoch{0};
  // The number of calls that a teardown must wait for, and two bits: one waits for them, and one is
  // in the driver.
  static constexpr std::uint32_t draining = 1U << 30U;
  static constexpr std::uint32_t closed = 1U << 31U;
  std::atomic<std::uint32_t> holds{0};
  std::atomic<std::uint64_t> id{0};
  std::atomic<std::int32_t> device{0};
  std::atomic<bool> is_primary{false};
  // Pinned or managed memory that the host may touch at any time, and that a reset would unmap.
  std::atomic<std::uint32_t> host_loans{0};
};

// One life of a context: after a reset the same address is another Context. A plain value.
struct Context {
  ContextRecord* record = nullptr;
  // The driver's own number for this life, or 0 if it is too old to have one.
  std::uint64_t id = 0;
  std::uint32_t epoch = 0;
  std::int32_t device = 0;

  [[nodiscard]] CUcontext native() const { return record->native; }
  bool operator==(const Context& other) const {
    return record == other.record && epoch == other.epoch;
  }
};

// Asks the driver about the context at this address; `id` stays 0 if the driver has none.
CUresult probe_context(CUcontext native, std::uint64_t& id);

// True for the codes with which the driver says that a context is no more.
constexpr bool is_gone(CUresult code) {
  return code == CUDA_ERROR_CONTEXT_IS_DESTROYED || code == CUDA_ERROR_INVALID_CONTEXT;
}

void mark_lost(const Context& context);

// True for the codes after which nothing runs in the context any more, and nothing can be freed.
bool has_ended_all_work(CUresult code);

// The device, if the thread's current context is a green one.
std::optional<std::int32_t> device_if_green(CUcontext current);

// These take no lock once the context is known. They bring a primary context back after a reset.
Result<Context> primary_context(std::int32_t device);
Result<Context> context_at(CUcontext native);

// Any context on the device that is thought to be alive. Never waits, and creates none.
std::optional<Context> any_context_on(std::int32_t device);

// Works for a primary context that was reset, too.
Result<std::int32_t> device_of_current(CUcontext current);

// The device of the thread's current context, or 0 if it has none.
Result<std::int32_t> current_device();
Result<std::int32_t> current_compute_capability();

// Like primary_context, but it makes none.
std::optional<Context> living_primary(std::int32_t device);

// A call that can end a context.
struct Teardown {
  enum class Kind : std::uint8_t {
    runtime_reset,    // cudaDeviceReset: the primary context of the thread's device
    primary_reset,    // cuDevicePrimaryCtxReset(device)
    primary_release,  // cuDevicePrimaryCtxRelease(device)
    context_destroy,  // cuCtxDestroy(context) or cuCtxDetach(context)
  };

  Kind kind;
  CUdevice device;
  CUcontext context;
};

// Both run on the calling thread, around the call. The first waits for the context's users.
void before_teardown(const Teardown& teardown) noexcept;
void after_teardown(const Teardown& teardown, bool succeeded) noexcept;

}  // namespace hitch::device
