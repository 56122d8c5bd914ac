#include <algorithm>
#include <array>

#include "state.hpp"

using fake::Context;
using fake::current_context;
using fake::find_context;
using fake::is_device;
using fake::state;

namespace {

thread_local std::array<Context*, 32> stack;
thread_local std::size_t depth = 0;

CUcontext handle_of(Context* context) {
  return reinterpret_cast<CUcontext>(context);
}

Context& primary(CUdevice device) {
  return *state().contexts.at(static_cast<std::size_t>(device));
}

void begin_life(Context& context) {
  context.is_alive = true;
  context.id = ++state().last_id;
}

void end_life(Context& context) {
  fake::finish_context(&context);
  std::erase_if(state().resources,
                [&](const auto& entry) { return entry.second->context == &context; });
  std::vector<CUdeviceptr> owned;
  for (const auto& [address, allocation] : state().allocations) {
    if (allocation.context == &context) owned.push_back(address);
  }
  for (const CUdeviceptr address : owned) fake::deallocate(address);
  for (const auto& other : state().contexts) std::erase(other->peers, &context);
  context.peers.clear();
  context.is_alive = false;
  context.fault = CUDA_SUCCESS;
  context.flags = 0;
}

CUresult check_alive(const Context* context) {
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return context->is_alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult create_context(CUcontext* handle, unsigned flags, CUdevice device) {
  FAKE_CALL(cuCtxCreate);
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  // Like the real driver, this gives out the address of a destroyed context again.
  auto& contexts = state().contexts;
  auto unused = std::ranges::find_if(
      contexts, [](const auto& context) { return !context->is_primary && !context->is_alive; });
  if (unused == contexts.end()) unused = contexts.insert(unused, std::make_unique<Context>());
  Context& context = **unused;
  context.device = device;
  context.flags = flags;
  begin_life(context);
  stack.at(depth++) = &context;
  *handle = handle_of(&context);
  return CUDA_SUCCESS;
}

}  // namespace

Context* fake::current_context() {
  return depth != 0 ? stack.at(depth - 1) : nullptr;
}

Context& fake::find_context(CUcontext handle) {
  for (const auto& context : state().contexts) {
    if (handle_of(context.get()) == handle) return *context;
  }
  crash("a made-up context");
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  FAKE_CALL(cuDevicePrimaryCtxRetain);
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  Context& context = primary(device);
  if (!context.is_alive) begin_life(context);
  ++context.retains;
  *handle = handle_of(&context);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  FAKE_CALL(cuDevicePrimaryCtxRelease);
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  if (primary(device).retains == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (--primary(device).retains == 0) end_life(primary(device));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  FAKE_CALL(cuDevicePrimaryCtxReset);
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  end_life(primary(device));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  FAKE_CALL(cuDevicePrimaryCtxGetState);
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  *flags = primary(device).flags;
  *active = primary(device).is_alive ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  FAKE_CALL(cuDevicePrimaryCtxSetFlags);
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
  if ((flags & CU_CTX_MAP_HOST) != 0) return CUDA_ERROR_INVALID_VALUE;
  primary(device).flags = flags;
  return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate(CUcontext* handle, CUctxCreateParams* /*parameters*/, unsigned flags,
                     CUdevice device) {
  return create_context(handle, flags, device);
}
#else
CUresult cuCtxCreate(CUcontext* handle, unsigned flags, CUdevice device) {
  return create_context(handle, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext handle) {
  FAKE_CALL(cuCtxDestroy);
  Context& context = find_context(handle);
  if (context.is_primary || !context.is_alive) return CUDA_ERROR_INVALID_CONTEXT;
  end_life(context);
  if (current_context() == &context) --depth;
  return CUDA_SUCCESS;
}

CUresult cuCtxDetach(CUcontext handle) {
  return cuCtxDestroy(handle);
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  FAKE_CALL(cuCtxGetCurrent);
  *handle = handle_of(current_context());
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  FAKE_CALL(cuCtxSetCurrent);
  if (depth != 0) --depth;
  if (handle != nullptr) stack.at(depth++) = &find_context(handle);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  FAKE_CALL(cuCtxPushCurrent);
  stack.at(depth++) = &find_context(handle);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (handle != nullptr) *handle = handle_of(current_context());
  --depth;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  FAKE_CALL(cuCtxGetDevice);
  const Context* context = current_context();
  if (context == nullptr || !context->is_primary) FAKE_TRY(check_alive(context));
  *device = context->device;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  FAKE_CALL(cuCtxGetApiVersion);
  const Context* context = handle != nullptr ? &find_context(handle) : current_context();
  if (check_alive(context) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_CONTEXT;
  *version = 3020;
  return CUDA_SUCCESS;
}

#if FAKE_VERSION >= 12000
CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  FAKE_CALL(cuCtxGetId);
  const Context* context = handle != nullptr ? &find_context(handle) : current_context();
  FAKE_TRY(check_alive(context));
  *id = context->id;
  return CUDA_SUCCESS;
}
#endif

CUresult cuCtxSynchronize() {
  FAKE_CALL_IN_CONTEXT(cuCtxSynchronize);
  FAKE_TRY(fake::spoil_captures());
  fake::finish_context(current_context());
  return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext handle, unsigned /*flags*/) {
  FAKE_CALL_IN_CONTEXT(cuCtxEnablePeerAccess);
  Context* peer = &find_context(handle);
  FAKE_TRY(check_alive(peer));
  if (current_context()->device + peer->device != 1) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  auto& peers = current_context()->peers;
  if (std::ranges::count(peers, peer) != 0) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  peers.push_back(peer);
  return CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext handle) {
  FAKE_CALL_IN_CONTEXT(cuCtxDisablePeerAccess);
  const bool was_enabled = std::erase(current_context()->peers, &find_context(handle)) != 0;
  return was_enabled ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}
