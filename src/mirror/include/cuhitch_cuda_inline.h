/* The inline code of cuda.h, which includes this file. Most of it serves calls in the forms of
 * CUDA 11 and 12, and cuda.h has declared those. */

/* With no choice in the flags, a lookup follows the file's default stream. */
CUHITCH_MIRROR_INLINE CUresult cuhitch_proc_address(const char* symbol, void** function,
                                                    int version, cuuint64_t flags,
                                                    CUdriverProcAddressQueryResult* found) {
  if ((flags & CU_GET_PROC_ADDRESS_LEGACY_STREAM) == 0) {
    flags |= CUHITCH_MIRROR_STREAM(0, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  }
  return cuhitch_cuGetProcAddress_v2(symbol, function, version, flags, found);
}

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#undef cuGetProcAddress_v2
#define cuGetProcAddress_v2 cuhitch_proc_address
#if CUHITCH_MIRROR_TAKES_EITHER
#define cuhitch_proc_address(...) CUHITCH_PICK_cuGetProcAddress(cuhitch_proc_address, __VA_ARGS__)
#endif
#endif

#if CUHITCH_MIRROR_HAS_EARLIER

CUHITCH_MIRROR_INLINE CUresult cuhitch_cuGetProcAddress_of_11(const char* symbol, void** function,
                                                              int version, cuuint64_t flags) {
  const CUresult code = cuhitch_proc_address(symbol, function, version, flags, NULL);
  return code == CUDA_SUCCESS && *function == NULL ? CUDA_ERROR_NOT_FOUND : code;
}

CUHITCH_MIRROR_INLINE CUresult cuhitch_cuCtxCreate_v3_of_12(CUcontext* context,
                                                            CUexecAffinityParam* affinities,
                                                            int count, unsigned int flags,
                                                            CUdevice device) {
  CUctxCreateParams params = {affinities, count, NULL};
  return cuhitch_cuCtxCreate_v4(context, count != 0 ? &params : NULL, flags, device);
}

/* Later releases fill neither the node nor the log. */
CUHITCH_MIRROR_INLINE CUresult cuhitch_cuGraphInstantiate_v2_of_11(CUgraphExec* executable,
                                                                   CUgraph graph, CUgraphNode* node,
                                                                   char* log, size_t log_size) {
  if (node != NULL) *node = NULL;
  if (log != NULL && log_size != 0) *log = 0;
  return cuhitch_cuGraphInstantiateWithFlags(executable, graph, 0);
}

CUHITCH_MIRROR_INLINE CUresult cuhitch_cuGraphExecUpdate_of_11(CUgraphExec executable,
                                                               CUgraph graph, CUgraphNode* node,
                                                               CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo info = {CU_GRAPH_EXEC_UPDATE_ERROR, NULL, NULL};
  const CUresult code = cuhitch_cuGraphExecUpdate_v2(executable, graph, &info);
  if (node != NULL) *node = info.errorNode;
  if (result != NULL) *result = info.result;
  return code;
}

CUHITCH_MIRROR_INLINE CUmemLocation cuhitch_driver_location(CUdevice device) {
  CUmemLocation location;
  location.type = device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = device == CU_DEVICE_CPU ? 0 : device;
  return location;
}

CUHITCH_MIRROR_INLINE CUresult cuhitch_cuMemAdvise_of_12(CUdeviceptr address, size_t size,
                                                         CUmem_advise advice, CUdevice device) {
  return cuhitch_cuMemAdvise_v2(address, size, advice, cuhitch_driver_location(device));
}

CUHITCH_MIRROR_INLINE CUresult cuhitch_cuMemPrefetchAsync_of_12(CUdeviceptr address, size_t size,
                                                                CUdevice device, CUstream stream) {
  return CUHITCH_MIRROR_ON_STREAM(cuMemPrefetchAsync_v2)(
      address, size, cuhitch_driver_location(device), 0, stream);
}

/* SIZE_MAX says that no single copy is to blame, which is all that later releases tell. */
CUHITCH_MIRROR_INLINE CUresult
cuhitch_cuMemcpyBatchAsync_of_12(CUdeviceptr* destinations, CUdeviceptr* sources, size_t* sizes,
                                 size_t count, CUmemcpyAttributes* settings, size_t* starts,
                                 size_t setting_count, size_t* failed, CUstream stream) {
  if (failed != NULL) *failed = SIZE_MAX;
  return CUHITCH_MIRROR_ON_STREAM(cuMemcpyBatchAsync_v2)(destinations, sources, sizes, count,
                                                         settings, starts, setting_count, stream);
}

CUHITCH_MIRROR_INLINE CUresult cuhitch_cuMemcpy3DBatchAsync_of_12(size_t count,
                                                                  CUDA_MEMCPY3D_BATCH_OP* copies,
                                                                  size_t* failed,
                                                                  unsigned long long flags,
                                                                  CUstream stream) {
  if (failed != NULL) *failed = SIZE_MAX;
  return CUHITCH_MIRROR_ON_STREAM(cuMemcpy3DBatchAsync_v2)(count, copies, flags, stream);
}

#endif
