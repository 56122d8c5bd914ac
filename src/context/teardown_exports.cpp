// The mirror's calls that can end a context, whose objects the driver would then crash on.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "context/context_registry.hpp"
#include "mirror/forward.hpp"

using hitch::device::Teardown;
using hitch::dispatch::Slot;
using Kind = Teardown::Kind;

namespace {

template <class Call>
auto tear_down(const Teardown& teardown, Slot slot, const Call& call) {
  hitch::device::before_teardown(teardown);
  const auto code = call();
  hitch::device::after_teardown(teardown, code == 0);
  return hitch::mirror::reported(code, slot);
}

}  // namespace

cudaError_t cudaDeviceReset() {
  return tear_down({Kind::runtime_reset, 0, nullptr}, Slot::cudaDeviceReset,
                   [] { return HITCH_RAW(cudaDeviceReset); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
  return tear_down({Kind::primary_reset, dev, nullptr}, Slot::cuDevicePrimaryCtxReset,
                   [=] { return HITCH_RAW(cuDevicePrimaryCtxReset, dev); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  return tear_down({Kind::primary_release, dev, nullptr}, Slot::cuDevicePrimaryCtxRelease,
                   [=] { return HITCH_RAW(cuDevicePrimaryCtxRelease, dev); });
}

CUresult cuCtxDestroy(CUcontext ctx) {
  return tear_down({Kind::context_destroy, 0, ctx}, Slot::cuCtxDestroy,
                   [=] { return HITCH_RAW(cuCtxDestroy, ctx); });
}

CUresult cuCtxDetach(CUcontext ctx) {
  return tear_down({Kind::context_destroy, 0, ctx}, Slot::cuCtxDetach,
                   [=] { return HITCH_RAW(cuCtxDetach, ctx); });
}
