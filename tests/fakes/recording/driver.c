#include <cuda.h>

#define API(name) cu##name
#define OLD_INSTANTIATE cuGraphInstantiate_v2
#define ADD_NODE_WITH_EDGES cuGraphAddNode_v2
typedef CUresult Code;
typedef CUstreamCaptureStatus Status;
typedef cuuint64_t Id;
typedef CUgraphExecUpdateResult Outcome;
typedef struct CUgraphEdgeData_st Edge;
typedef struct CUgraphNodeParams_st Node;
typedef CUDA_MEM_ALLOC_NODE_PARAMS Allocation;
#include "graphs.h"

Code cuDriverGetVersion(int* version) {
  *version = FAKE_VERSION;
  return 0;
}

Code cuInit(unsigned flags) {
  return RECORD(flags);
}

Code cuDeviceGetCount(int* count) {
  *count = 2;
  return 0;
}

Code cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return 0;
}

/* The value tells which attribute of which device was asked for. */
Code cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute >= CU_DEVICE_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  *value = (1000 * device) + (int)attribute;
  return 0;
}

Code cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  *context = (CUcontext)7;
  return RECORD(flags, device);
}

Code cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device) {
  return RECORD(address, size, advice, device);
}

Code cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, Stream stream) {
  return RECORD(address, size, device, ID(stream));
}

Code cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = 1.5F;
  return RECORD(ID(start), ID(end));
}

#if FAKE_VERSION >= 11040
Code cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* affinities, int count, unsigned flags,
                    CUdevice device) {
  *context = (CUcontext)7;
  return RECORD(affinities->param.smCount.val, count, flags, device);
}

Code cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  *pool = (CUmemoryPool)6;
  return RECORD(properties->location.id);
}
#endif

#if FAKE_VERSION >= 12000
Code cuGetProcAddress_v2(const char* name, void** address, int version, cuuint64_t flags,
                         CUdriverProcAddressQueryResult* status) {
  if (version > FAKE_VERSION || name == NULL) return CUDA_ERROR_INVALID_VALUE;
  *address = (void*)8;
  if (status != NULL) *status = CU_GET_PROC_ADDRESS_SUCCESS;
  return RECORD(version, flags);
}
#endif

#if FAKE_VERSION == 11040
Code cuGetProcAddress(const char* name, void** address, int version, cuuint64_t flags) {
  RECORD(version, flags);
  if (strcmp(name, "cuInit") != 0) return CUDA_ERROR_NOT_FOUND;
  *address = (void*)8;
  return 0;
}

Code cuGraphAddKernelNode(GraphNode* added, Graph graph, const GraphNode* after, size_t count,
                          const CUDA_KERNEL_NODE_PARAMS* node) {
  *added = (GraphNode)43;
  return RECORD(ID(graph), ID(*after), count, ID(node->func), ID(node->extra));
}

Code cuGraphKernelNodeSetParams(GraphNode target, const CUDA_KERNEL_NODE_PARAMS* node) {
  return RECORD(ID(target), ID(node->func));
}

Code cuGraphExecKernelNodeSetParams(Exec exec, GraphNode target,
                                    const CUDA_KERNEL_NODE_PARAMS* node) {
  return RECORD(ID(exec), ID(target), ID(node->func));
}

Code cuGraphKernelNodeGetParams(GraphNode target, CUDA_KERNEL_NODE_PARAMS* node) {
  FILL(node);
  return RECORD(ID(target));
}
#endif

#if FAKE_VERSION == 12090
Code cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                        CUmemcpyAttributes* attributes, size_t* indexes, size_t attribute_count,
                        size_t* failed, Stream stream) {
  *failed = SIZE_MAX;
  return RECORD(*to, *from, *sizes, count, attributes->flags, *indexes, attribute_count,
                ID(stream));
}

Code cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* failed,
                          unsigned long long flags, Stream stream) {
  *failed = SIZE_MAX;
  return RECORD(count, copies->flags, flags, ID(stream));
}
#endif

#if FAKE_VERSION >= 12090
Code cuDeviceGetDevResource(CUdevice device, CUdevResource* share, CUdevResourceType type) {
  FILL(&share->sm);
  return RECORD(device, type);
}

Code cuCtxGetDevResource(CUcontext context, CUdevResource* share, CUdevResourceType type) {
  FILL(&share->sm);
  return RECORD(ID(context), type);
}

Code cuGreenCtxGetDevResource(CUgreenCtx context, CUdevResource* share, CUdevResourceType type) {
  FILL(&share->sm);
  return RECORD(ID(context), type);
}

Code cuDevSmResourceSplitByCount(CUdevResource* shares, unsigned* count, const CUdevResource* whole,
                                 CUdevResource* rest, unsigned flags, unsigned least) {
  RECORD(*count, whole->sm.smCount, flags, least);
  for (unsigned i = 0; shares != NULL && i < *count; ++i) FILL(&shares[i].sm);
  if (rest != NULL) FILL(&rest->sm);
  return 0;
}

Code cuCheckpointProcessCheckpoint(int process, CUcheckpointCheckpointArgs* arguments) {
  return RECORD(process, arguments != NULL);
}

Code cuCheckpointProcessRestore(int process, CUcheckpointRestoreArgs* arguments) {
  return RECORD(process, arguments != NULL);
}
#endif

#if FAKE_VERSION >= 13010
Code cuDevSmResourceSplit(CUdevResource* shares, unsigned count, const CUdevResource* whole,
                          CUdevResource* rest, unsigned flags,
                          CU_DEV_SM_RESOURCE_GROUP_PARAMS* groups) {
  return RECORD(ID(shares), count, ID(whole), ID(rest), flags, groups->smCount);
}
#endif
