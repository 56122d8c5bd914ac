/* The inline code of cuda_runtime_api.h, which includes this file. It serves calls in the forms of
 * CUDA 11 and 12, and that header has declared them. */
#if CUHITCH_MIRROR_HAS_EARLIER

/* The members that CUDA 13 dropped are slow to ask for, so only source that has them pays. */
CUHITCH_MIRROR_INLINE cudaError_t
cuhitch_cudaGetDeviceProperties_of_11(struct cudaDeviceProp* properties, int device) {
  cudaError_t code = cuhitch_cudaGetDeviceProperties(properties, device);
#if CUHITCH_MIRROR_SOURCE < 13000
#define CUHITCH_ASK(member, attribute) \
  if (code == cudaSuccess)             \
  code = cuhitch_cudaDeviceGetAttribute(&properties->member, attribute, device)
  CUHITCH_ASK(clockRate, cudaDevAttrClockRate);
  CUHITCH_ASK(computeMode, cudaDevAttrComputeMode);
  CUHITCH_ASK(cooperativeMultiDeviceLaunch, cudaDevAttrCooperativeMultiDeviceLaunch);
  CUHITCH_ASK(deviceOverlap, cudaDevAttrGpuOverlap);
  CUHITCH_ASK(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout);
  CUHITCH_ASK(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth);
  CUHITCH_ASK(memoryClockRate, cudaDevAttrMemoryClockRate);
  CUHITCH_ASK(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio);
#undef CUHITCH_ASK
#endif
  return code;
}

CUHITCH_MIRROR_INLINE cudaError_t
cuhitch_cudaGetDeviceProperties_v2_of_12(struct cudaDeviceProp* properties, int device) {
  return cuhitch_cudaGetDeviceProperties_of_11(properties, device);
}

/* The function must have the prototype of the source's release, whichever runtime is loaded. */
CUHITCH_MIRROR_INLINE cudaError_t
cuhitch_cudaGetDriverEntryPoint_of_12(const char* symbol, void** function, unsigned long long flags,
                                      enum cudaDriverEntryPointQueryResult* found) {
  return CUHITCH_MIRROR_ON_STREAM(cudaGetDriverEntryPointByVersion)(symbol, function,
                                                                    CUDART_VERSION, flags, found);
}

CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaGetDriverEntryPoint_of_11(const char* symbol,
                                                                        void** function,
                                                                        unsigned long long flags) {
  const cudaError_t code = cuhitch_cudaGetDriverEntryPoint_of_12(symbol, function, flags, NULL);
  return code == cudaSuccess && *function == NULL ? cudaErrorSymbolNotFound : code;
}

/* Later releases fill neither the node nor the log. */
CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaGraphInstantiate_of_11(cudaGraphExec_t* executable,
                                                                     cudaGraph_t graph,
                                                                     cudaGraphNode_t* node,
                                                                     char* log, size_t log_size) {
  if (node != NULL) *node = NULL;
  if (log != NULL && log_size != 0) *log = 0;
  return cuhitch_cudaGraphInstantiate(executable, graph, 0);
}

CUHITCH_MIRROR_INLINE cudaError_t
cuhitch_cudaGraphExecUpdate_of_11(cudaGraphExec_t executable, cudaGraph_t graph,
                                  cudaGraphNode_t* node, enum cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError, NULL, NULL};
  const cudaError_t code = cuhitch_cudaGraphExecUpdate(executable, graph, &info);
  if (node != NULL) *node = info.errorNode;
  if (result != NULL) *result = info.result;
  return code;
}

CUHITCH_MIRROR_INLINE struct cudaMemLocation cuhitch_runtime_location(int device) {
  struct cudaMemLocation location;
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaMemAdvise_of_12(const void* address, size_t size,
                                                              enum cudaMemoryAdvise advice,
                                                              int device) {
  return cuhitch_cudaMemAdvise(address, size, advice, cuhitch_runtime_location(device));
}

CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaMemPrefetchAsync_of_12(const void* address,
                                                                     size_t size, int device,
                                                                     cudaStream_t stream) {
  return CUHITCH_MIRROR_ON_STREAM(cudaMemPrefetchAsync)(
      address, size, cuhitch_runtime_location(device), 0, stream);
}

/* SIZE_MAX says that no single copy is to blame, which is all that later releases tell. */
CUHITCH_MIRROR_INLINE cudaError_t
cuhitch_cudaMemcpyBatchAsync_of_12(void** destinations, void** sources, size_t* sizes, size_t count,
                                   struct cudaMemcpyAttributes* settings, size_t* starts,
                                   size_t setting_count, size_t* failed, cudaStream_t stream) {
  if (failed != NULL) *failed = SIZE_MAX;
  return CUHITCH_MIRROR_ON_STREAM(cudaMemcpyBatchAsync)(destinations, (const void* const*)sources,
                                                        sizes, count, settings, starts,
                                                        setting_count, stream);
}

CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaMemcpy3DBatchAsync_of_12(
    size_t count, struct cudaMemcpy3DBatchOp* copies, size_t* failed, unsigned long long flags,
    cudaStream_t stream) {
  if (failed != NULL) *failed = SIZE_MAX;
  return CUHITCH_MIRROR_ON_STREAM(cudaMemcpy3DBatchAsync)(count, copies, flags, stream);
}

/* These have done nothing since every GPU has doubles. */
CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaSetDoubleForDevice_of_12(double* value) {
  (void)value;
  return cudaSuccess;
}

CUHITCH_MIRROR_INLINE cudaError_t cuhitch_cudaSetDoubleForHost_of_12(double* value) {
  return cuhitch_cudaSetDoubleForDevice_of_12(value);
}

#endif
