#include "mirror/teardown.hpp"

#include <cuda_runtime_api.h>

#include <atomic>

#include "mirror/forward.hpp"

namespace hitch::mirror {
namespace {

constinit std::atomic<const TeardownWatcher*> current_watcher{nullptr};

template <class Call>
auto watched(const Teardown& teardown, dispatch::Slot slot, const Call& call) {
  const TeardownWatcher* watcher = current_watcher.load(std::memory_order_acquire);
  if (watcher != nullptr) watcher->before(teardown);
  const auto code = call();
  if (watcher != nullptr) watcher->after(teardown, code == 0);
  return reported(code, slot);
}

}  // namespace

void watch_teardown(const TeardownWatcher* watcher) noexcept {
  current_watcher.store(watcher, std::memory_order_release);
}

}  // namespace hitch::mirror

using hitch::dispatch::Slot;
using hitch::mirror::watched;
using Kind = hitch::mirror::Teardown::Kind;

cudaError_t cudaDeviceReset() {
  return watched({Kind::runtime_reset, 0, nullptr}, Slot::cudaDeviceReset,
                 [] { return HITCH_RAW(cudaDeviceReset); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
  return watched({Kind::primary_reset, dev, nullptr}, Slot::cuDevicePrimaryCtxReset,
                 [=] { return HITCH_RAW(cuDevicePrimaryCtxReset, dev); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  return watched({Kind::primary_release, dev, nullptr}, Slot::cuDevicePrimaryCtxRelease,
                 [=] { return HITCH_RAW(cuDevicePrimaryCtxRelease, dev); });
}

CUresult cuCtxDestroy(CUcontext ctx) {
  return watched({Kind::context_destroy, 0, ctx}, Slot::cuCtxDestroy,
                 [=] { return HITCH_RAW(cuCtxDestroy, ctx); });
}

CUresult cuCtxDetach(CUcontext ctx) {
  return watched({Kind::context_destroy, 0, ctx}, Slot::cuCtxDetach,
                 [=] { return HITCH_RAW(cuCtxDetach, ctx); });
}
