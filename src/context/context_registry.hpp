// Which contexts cuhitch has met, and when each ended.
#pragma once

#include <optional>

#include "context/context.hpp"

namespace hitch::device {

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

// Waits for the calls that are using the context. Fails if a fault outlasts the reset.
Result<> reset_primary_context(std::int32_t device);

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

// Allocates what those two need, since they cannot fail. Call it before the driver counts as ready.
void prepare_for_teardown();

}  // namespace hitch::device
