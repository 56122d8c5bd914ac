// The functions that the built-in runtime serves. Each row's prototype is checked as it compiles.
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>

#include <algorithm>

#include "dispatch/tables.hpp"
#include "runtime/arrays.hpp"
#include "runtime/copies.hpp"
#include "runtime/devices.hpp"
#include "runtime/forms.hpp"
#include "runtime/memory.hpp"

namespace hitch::runtime {
namespace {

using dispatch::Address;
using dispatch::Slot;

cudaChannelFormatDesc create_channels(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t allocate_plain_pinned(void** address, size_t size) {
  return allocate_pinned(address, size, cudaHostAllocDefault);
}

cudaError_t create_plain_stream(cudaStream_t* stream) {
  return HITCH_CU(cuStreamCreate, stream, CU_STREAM_DEFAULT);
}

cudaError_t create_plain_event(cudaEvent_t* event) {
  return HITCH_CU(cuEventCreate, event, CU_EVENT_DEFAULT);
}

cudaError_t get_elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (milliseconds == nullptr) return cudaErrorInvalidValue;
  return HITCH_CU(cuEventElapsedTime, milliseconds, start, end);
}

cudaError_t stop_profiler() {
  CUcontext current = nullptr;
  HITCH_CU_TRY(HITCH_CU(cuCtxGetCurrent, &current));
  return current != nullptr ? HITCH_CU(cuProfilerStop) : cudaSuccess;
}

// The driver's flags are wider.
cudaError_t export_pool(void* handle, cudaMemPool_t pool, cudaMemAllocationHandleType type,
                        unsigned flags) {
  return HITCH_CU(cuMemPoolExportToShareableHandle, handle, pool,
                  static_cast<CUmemAllocationHandleType>(type), flags);
}

cudaError_t import_pool(cudaMemPool_t* pool, void* handle, cudaMemAllocationHandleType type,
                        unsigned flags) {
  return HITCH_CU(cuMemPoolImportFromShareableHandle, pool, handle,
                  static_cast<CUmemAllocationHandleType>(type), flags);
}

#define HITCH_ROW(function, needed, ...) \
  {Slot::function, Slot::needed,         \
   reinterpret_cast<Address>(static_cast<decltype(&function)>(__VA_ARGS__))}

#define HITCH_WRITE(function, work, needs) \
  HITCH_ROW(function, cuInit, Written<work, Needs::needs>::enter)

#define HITCH_RENAME(function, native, needs)       \
  {Slot::function, Slot::native,                    \
   reinterpret_cast<Address>(&decltype(renaming_of( \
       function))::enter<Slot::native, Needs::needs, is_alike(function, native)>)}

#define HITCH_RENAME_TWINS(function, native, needs) \
  HITCH_RENAME(function, native, needs),            \
      HITCH_RENAME(HITCH_TWIN(function, _ptsz), HITCH_TWIN(native, _ptsz), needs)

#define HITCH_ORDER(function, work)                                      \
  HITCH_ROW(function, cuInit, Ordered<work>::blocking<false>),           \
      HITCH_ROW(function##_ptds, cuInit, Ordered<work>::blocking<true>), \
      HITCH_ROW(function##Async, cuInit, Ordered<work>::queued<false>),  \
      HITCH_ROW(function##Async_ptsz, cuInit, Ordered<work>::queued<true>)

const dispatch::BuiltinFunction functions[] = {
    // Versions and errors.
    HITCH_RENAME(cudaDriverGetVersion, cuDriverGetVersion, nothing),
    HITCH_WRITE(cudaRuntimeGetVersion, get_runtime_version, nothing),
    HITCH_ROW(cudaGetErrorName, cuInit, get_error_name),
    HITCH_ROW(cudaGetErrorString, cuInit, get_error_string),
    HITCH_ROW(cudaGetLastError, cuInit, get_last_error),
    HITCH_ROW(cudaPeekAtLastError, cuInit, peek_at_last_error),
    HITCH_ROW(cudaCreateChannelDesc, cuInit, create_channels),
    HITCH_ROW(cudaGetDriverEntryPoint, cuGetProcAddress,
              Written<get_entry_point, Needs::driver>::enter),
    HITCH_ROW(cudaGetDriverEntryPoint_ptsz, cuGetProcAddress,
              Written<get_entry_point_per_thread, Needs::driver>::enter),
    HITCH_RENAME(cudaProfilerStart, cuProfilerStart, context),
    HITCH_WRITE(cudaProfilerStop, stop_profiler, driver),

    // Devices.
    HITCH_RENAME(cudaGetDeviceCount, cuDeviceGetCount, driver),
    HITCH_WRITE(cudaGetDevice, get_device, driver),
    HITCH_WRITE(cudaSetDevice, set_device, driver),
    HITCH_WRITE(cudaInitDevice, init_device, driver),
    HITCH_WRITE(cudaGetDeviceFlags, get_device_flags, driver),
    HITCH_WRITE(cudaSetDeviceFlags, set_device_flags, driver),
    HITCH_WRITE(cudaDeviceReset, reset_device, driver),
    HITCH_WRITE(cudaGetDeviceProperties, get_device_properties, driver),
    HITCH_WRITE(cudaDeviceEnablePeerAccess, enable_peer_access, context),
    HITCH_WRITE(cudaDeviceDisablePeerAccess, disable_peer_access, context),
    HITCH_RENAME(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, driver),
    HITCH_RENAME(cudaDeviceGetAttribute, cuDeviceGetAttribute, driver),
    HITCH_RENAME(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, driver),
    HITCH_RENAME(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, driver),
    HITCH_RENAME(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, driver),
    HITCH_RENAME(cudaDeviceGetHostAtomicCapabilities, cuDeviceGetHostAtomicCapabilities, driver),
    HITCH_RENAME(cudaDeviceGetP2PAtomicCapabilities, cuDeviceGetP2PAtomicCapabilities, driver),
    HITCH_RENAME(cudaDeviceSynchronize, cuCtxSynchronize, context),
    HITCH_RENAME(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, context),
    HITCH_RENAME(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, context),
    HITCH_RENAME(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, context),
    HITCH_RENAME(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, context),
    HITCH_RENAME(cudaDeviceGetLimit, cuCtxGetLimit, context),
    HITCH_RENAME(cudaDeviceSetLimit, cuCtxSetLimit, context),
    HITCH_RENAME(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, context),
    HITCH_RENAME(cudaDeviceFlushGPUDirectRDMAWrites, cuFlushGPUDirectRDMAWrites, context),
    HITCH_RENAME(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, driver),

    // Memory.
    HITCH_WRITE(cudaMalloc, allocate, context),
    HITCH_WRITE(cudaMallocManaged, allocate_managed, context),
    HITCH_WRITE(cudaMallocHost, allocate_plain_pinned, context),
    HITCH_WRITE(cudaHostAlloc, allocate_pinned, context),
    HITCH_WRITE(cudaMallocPitch, allocate_pitched, context),
    HITCH_WRITE(cudaMalloc3D, allocate_3d, context),
    HITCH_RENAME(cudaFree, cuMemFree, context),
    HITCH_RENAME(cudaFreeHost, cuMemFreeHost, context),
    HITCH_WRITE(cudaPointerGetAttributes, get_pointer_attributes, driver),
    HITCH_RENAME(cudaHostRegister, cuMemHostRegister, context),
    HITCH_RENAME(cudaHostUnregister, cuMemHostUnregister, context),
    HITCH_WRITE(cudaHostGetDevicePointer, get_mapped_address, context),
    HITCH_RENAME(cudaHostGetFlags, cuMemHostGetFlags, context),
    HITCH_RENAME(cudaMemGetInfo, cuMemGetInfo, context),
    HITCH_RENAME(cudaMemAdvise, cuMemAdvise, context),
    HITCH_RENAME(cudaMemRangeGetAttribute, cuMemRangeGetAttribute, driver),
    HITCH_RENAME(cudaMemRangeGetAttributes, cuMemRangeGetAttributes, driver),
    HITCH_RENAME(cudaIpcGetMemHandle, cuIpcGetMemHandle, context),
    HITCH_RENAME(cudaIpcOpenMemHandle, cuIpcOpenMemHandle, context),
    HITCH_RENAME(cudaIpcCloseMemHandle, cuIpcCloseMemHandle, context),
    HITCH_RENAME_TWINS(cudaMemPrefetchAsync, cuMemPrefetchAsync, context),
    HITCH_RENAME_TWINS(cudaMemPrefetchBatchAsync, cuMemPrefetchBatchAsync, context),
    HITCH_RENAME_TWINS(cudaMemDiscardBatchAsync, cuMemDiscardBatchAsync, context),
    HITCH_RENAME_TWINS(cudaMemDiscardAndPrefetchBatchAsync, cuMemDiscardAndPrefetchBatchAsync,
                       context),

    // Pools.
    HITCH_RENAME_TWINS(cudaMallocAsync, cuMemAllocAsync, context_if_asked),
    HITCH_RENAME_TWINS(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync, context_if_asked),
    HITCH_RENAME_TWINS(cudaFreeAsync, cuMemFreeAsync, context_if_asked),
    HITCH_RENAME(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, driver),
    HITCH_RENAME(cudaDeviceGetMemPool, cuDeviceGetMemPool, driver),
    HITCH_RENAME(cudaDeviceSetMemPool, cuDeviceSetMemPool, driver),
    HITCH_RENAME(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool, driver),
    HITCH_RENAME(cudaMemGetMemPool, cuMemGetMemPool, driver),
    HITCH_RENAME(cudaMemSetMemPool, cuMemSetMemPool, driver),
    HITCH_RENAME(cudaMemPoolCreate, cuMemPoolCreate, driver),
    HITCH_RENAME(cudaMemPoolDestroy, cuMemPoolDestroy, driver),
    HITCH_RENAME(cudaMemPoolTrimTo, cuMemPoolTrimTo, driver),
    HITCH_RENAME(cudaMemPoolGetAccess, cuMemPoolGetAccess, driver),
    HITCH_RENAME(cudaMemPoolSetAccess, cuMemPoolSetAccess, driver),
    HITCH_RENAME(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, driver),
    HITCH_RENAME(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, driver),
    HITCH_RENAME(cudaMemPoolExportPointer, cuMemPoolExportPointer, driver),
    HITCH_RENAME(cudaMemPoolImportPointer, cuMemPoolImportPointer, driver),
    HITCH_ROW(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle,
              Written<export_pool, Needs::driver>::enter),
    HITCH_ROW(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle,
              Written<import_pool, Needs::driver>::enter),

    // Copies and fills.
    HITCH_ORDER(cudaMemcpy, copy),
    HITCH_ORDER(cudaMemcpy2D, copy_2d),
    HITCH_ORDER(cudaMemcpy2DToArray, copy_to_array),
    HITCH_ORDER(cudaMemcpy2DFromArray, copy_from_array),
    HITCH_ORDER(cudaMemcpy3D, copy_3d),
    HITCH_ORDER(cudaMemcpy3DPeer, copy_3d_peer),
    HITCH_ROW(cudaMemcpyPeer, cuInit, Ordered<copy_peer>::blocking<false>),
    HITCH_ROW(cudaMemcpyPeerAsync, cuInit, Ordered<copy_peer>::queued<false>),
    HITCH_RENAME_TWINS(cudaMemcpyBatchAsync, cuMemcpyBatchAsync, context),
    HITCH_RENAME_TWINS(cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync, context),
    HITCH_RENAME_TWINS(cudaMemcpyWithAttributesAsync, cuMemcpyWithAttributesAsync, context),
    HITCH_RENAME_TWINS(cudaMemcpy3DWithAttributesAsync, cuMemcpy3DWithAttributesAsync, context),
    HITCH_ORDER(cudaMemset, fill),
    HITCH_ORDER(cudaMemset2D, fill_2d),
    HITCH_ORDER(cudaMemset3D, fill_3d),

    // Arrays, textures and surfaces.
    HITCH_WRITE(cudaMallocArray, allocate_array, context),
    HITCH_WRITE(cudaMalloc3DArray, allocate_3d_array, context),
    HITCH_WRITE(cudaMallocMipmappedArray, allocate_mipmap, context),
    HITCH_WRITE(cudaFreeArray, release_array, context),
    HITCH_WRITE(cudaFreeMipmappedArray, release_mipmap, context),
    HITCH_WRITE(cudaArrayGetInfo, get_array_info, driver),
    HITCH_WRITE(cudaGetChannelDesc, get_channels, context),
    HITCH_WRITE(cudaCreateTextureObject, create_texture, context),
    HITCH_WRITE(cudaCreateSurfaceObject, create_surface, context),
    HITCH_RENAME(cudaDestroyTextureObject, cuTexObjectDestroy, context),
    HITCH_RENAME(cudaDestroySurfaceObject, cuSurfObjectDestroy, context),
    HITCH_RENAME(cudaGetMipmappedArrayLevel, cuMipmappedArrayGetLevel, context),
    HITCH_RENAME(cudaArrayGetPlane, cuArrayGetPlane, context),
    HITCH_RENAME(cudaArrayGetMemoryRequirements, cuArrayGetMemoryRequirements, context),
    HITCH_RENAME(cudaArrayGetSparseProperties, cuArrayGetSparseProperties, context),
    HITCH_RENAME(cudaMipmappedArrayGetMemoryRequirements, cuMipmappedArrayGetMemoryRequirements,
                 context),
    HITCH_RENAME(cudaMipmappedArrayGetSparseProperties, cuMipmappedArrayGetSparseProperties,
                 context),

    // Streams and events.
    HITCH_WRITE(cudaStreamCreate, create_plain_stream, context),
    HITCH_RENAME(cudaStreamCreateWithFlags, cuStreamCreate, context),
    HITCH_RENAME(cudaStreamCreateWithPriority, cuStreamCreateWithPriority, context),
    HITCH_RENAME(cudaStreamDestroy, cuStreamDestroy, context),
    HITCH_RENAME_TWINS(cudaStreamQuery, cuStreamQuery, context),
    HITCH_RENAME_TWINS(cudaStreamSynchronize, cuStreamSynchronize, context),
    HITCH_RENAME_TWINS(cudaStreamWaitEvent, cuStreamWaitEvent, context),
    HITCH_RENAME_TWINS(cudaStreamAddCallback, cuStreamAddCallback, context),
    HITCH_RENAME_TWINS(cudaStreamAttachMemAsync, cuStreamAttachMemAsync, context),
    HITCH_RENAME_TWINS(cudaStreamCopyAttributes, cuStreamCopyAttributes, context),
    HITCH_RENAME_TWINS(cudaStreamGetAttribute, cuStreamGetAttribute, context),
    HITCH_RENAME_TWINS(cudaStreamSetAttribute, cuStreamSetAttribute, context),
    HITCH_RENAME_TWINS(cudaStreamGetDevice, cuStreamGetDevice, context_if_asked),
    HITCH_RENAME_TWINS(cudaStreamGetFlags, cuStreamGetFlags, context),
    HITCH_RENAME_TWINS(cudaStreamGetId, cuStreamGetId, context),
    HITCH_RENAME_TWINS(cudaStreamGetPriority, cuStreamGetPriority, context),
    HITCH_RENAME_TWINS(cudaLaunchHostFunc, cuLaunchHostFunc, context),
    HITCH_RENAME_TWINS(cudaLaunchHostFunc_v2, cuLaunchHostFunc_v2, context),
    HITCH_WRITE(cudaEventCreate, create_plain_event, context),
    HITCH_RENAME(cudaEventCreateWithFlags, cuEventCreate, context),
    HITCH_RENAME(cudaEventDestroy, cuEventDestroy, context),
    HITCH_WRITE(cudaEventElapsedTime, get_elapsed_time, driver),
    HITCH_RENAME(cudaEventQuery, cuEventQuery, driver),
    HITCH_RENAME(cudaEventSynchronize, cuEventSynchronize, driver),
    HITCH_RENAME(cudaIpcGetEventHandle, cuIpcGetEventHandle, context),
    HITCH_RENAME(cudaIpcOpenEventHandle, cuIpcOpenEventHandle, context),
    HITCH_RENAME_TWINS(cudaEventRecord, cuEventRecord, context),
    HITCH_RENAME_TWINS(cudaEventRecordWithFlags, cuEventRecordWithFlags, context),

    // Graphs.
    HITCH_RENAME_TWINS(cudaStreamBeginCapture, cuStreamBeginCapture, context),
    HITCH_RENAME_TWINS(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, context),
    HITCH_RENAME_TWINS(cudaStreamEndCapture, cuStreamEndCapture, context),
    HITCH_RENAME_TWINS(cudaStreamIsCapturing, cuStreamIsCapturing, context),
    HITCH_RENAME_TWINS(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo, context),
    HITCH_RENAME_TWINS(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies,
                       context),
    HITCH_RENAME_TWINS(cudaGraphLaunch, cuGraphLaunch, context),
    HITCH_RENAME_TWINS(cudaGraphUpload, cuGraphUpload, context),
    HITCH_RENAME_TWINS(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams, context),
    HITCH_RENAME(cudaGraphInstantiate, cuGraphInstantiateWithFlags, context),
    HITCH_RENAME(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, context),
    HITCH_RENAME(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, context),
    HITCH_RENAME(cudaGraphCreate, cuGraphCreate, context),
    HITCH_RENAME(cudaGraphClone, cuGraphClone, context),
    HITCH_RENAME(cudaGraphDestroy, cuGraphDestroy, context),
    HITCH_RENAME(cudaGraphDestroyNode, cuGraphDestroyNode, context),
    HITCH_RENAME(cudaGraphDebugDotPrint, cuGraphDebugDotPrint, context),
    HITCH_RENAME(cudaGraphExecDestroy, cuGraphExecDestroy, context),
    HITCH_RENAME(cudaGraphExecGetFlags, cuGraphExecGetFlags, context),
    HITCH_RENAME(cudaGraphExecUpdate, cuGraphExecUpdate, context),
    HITCH_RENAME(cudaGraphAddDependencies, cuGraphAddDependencies, context),
    HITCH_RENAME(cudaGraphRemoveDependencies, cuGraphRemoveDependencies, context),
    HITCH_RENAME(cudaGraphGetEdges, cuGraphGetEdges, context),
    HITCH_RENAME(cudaGraphGetNodes, cuGraphGetNodes, context),
    HITCH_RENAME(cudaGraphGetRootNodes, cuGraphGetRootNodes, context),
    HITCH_RENAME(cudaGraphNodeFindInClone, cuGraphNodeFindInClone, context),
    HITCH_RENAME(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies, context),
    HITCH_RENAME(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes, context),
    HITCH_RENAME(cudaGraphGetId, cuGraphGetId, driver),
    HITCH_RENAME(cudaGraphExecGetId, cuGraphExecGetId, driver),
    HITCH_RENAME(cudaGraphNodeGetLocalId, cuGraphNodeGetLocalId, driver),
    HITCH_RENAME(cudaGraphNodeGetToolsId, cuGraphNodeGetToolsId, driver),
    HITCH_RENAME(cudaGraphNodeGetContainingGraph, cuGraphNodeGetContainingGraph, driver),
    HITCH_RENAME(cudaGraphNodeGetType, cuGraphNodeGetType, context),
    HITCH_RENAME(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled, driver),
    HITCH_RENAME(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled, driver),
    HITCH_RENAME(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, context),
    HITCH_RENAME(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, context),
    HITCH_RENAME(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph, context),
    HITCH_RENAME(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams, context),
    HITCH_RENAME(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode, context),
    HITCH_RENAME(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent, context),
    HITCH_RENAME(cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent, context),
    HITCH_RENAME(cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent, context),
    HITCH_RENAME(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode, context),
    HITCH_RENAME(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent, context),
    HITCH_RENAME(cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent, context),
    HITCH_RENAME(cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent, context),
    HITCH_RENAME(cudaGraphAddHostNode, cuGraphAddHostNode, context),
    HITCH_RENAME(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams, context),
    HITCH_RENAME(cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams, context),
    HITCH_RENAME(cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams, context),
    HITCH_RENAME(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, context),
    HITCH_RENAME(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams, context),
    HITCH_RENAME(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, context),
    HITCH_RENAME(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams, context),
    HITCH_RENAME(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams, context),
    HITCH_RENAME(cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams, context),
    HITCH_RENAME(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute, context),
    HITCH_RENAME(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute, context),
    HITCH_RENAME(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute, driver),
    HITCH_RENAME(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute, driver),
    HITCH_RENAME(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, driver),
    HITCH_RENAME(cudaUserObjectCreate, cuUserObjectCreate, driver),
    HITCH_RENAME(cudaUserObjectRetain, cuUserObjectRetain, driver),
    HITCH_RENAME(cudaUserObjectRelease, cuUserObjectRelease, driver),
    HITCH_RENAME(cudaGraphRetainUserObject, cuGraphRetainUserObject, driver),
    HITCH_RENAME(cudaGraphReleaseUserObject, cuGraphReleaseUserObject, driver),

    // Libraries of code, and the driver's log.
    HITCH_RENAME(cudaLibraryLoadData, cuLibraryLoadData, driver),
    HITCH_RENAME(cudaLibraryLoadFromFile, cuLibraryLoadFromFile, driver),
    HITCH_RENAME(cudaLibraryUnload, cuLibraryUnload, driver),
    HITCH_RENAME(cudaLibraryGetKernel, cuLibraryGetKernel, driver),
    HITCH_RENAME(cudaLibraryGetKernelCount, cuLibraryGetKernelCount, driver),
    HITCH_RENAME(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels, driver),
    HITCH_RENAME(cudaLibraryGetGlobal, cuLibraryGetGlobal, context),
    HITCH_RENAME(cudaLibraryGetManaged, cuLibraryGetManaged, driver),
    HITCH_RENAME(cudaLibraryGetUnifiedFunction, cuLibraryGetUnifiedFunction, driver),
    HITCH_RENAME(cudaLogsCurrent, cuLogsCurrent, context),
    HITCH_RENAME(cudaLogsDumpToFile, cuLogsDumpToFile, context),
    HITCH_RENAME(cudaLogsDumpToMemory, cuLogsDumpToMemory, context),
    HITCH_RENAME(cudaLogsRegisterCallback, cuLogsRegisterCallback, context),
    HITCH_RENAME(cudaLogsUnregisterCallback, cuLogsUnregisterCallback, context),
};

}  // namespace
}  // namespace hitch::runtime

const hitch::dispatch::BuiltinFunction* hitch::dispatch::find_builtin(Slot slot) {
  const auto found = std::ranges::find(runtime::functions, slot, &BuiltinFunction::slot);
  return found != std::end(runtime::functions) ? found : nullptr;
}
