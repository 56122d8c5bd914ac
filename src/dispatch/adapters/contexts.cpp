// Creating a context, and the attributes of devices and functions.
#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {

CUresult create_plain_context(cuda_11_7::cuCtxCreate_v2_fn* old, CUcontext* context,
                              CUctxCreateParams* params, unsigned flags, CUdevice device) {
  if (params != nullptr && params->cigParams != nullptr) {
    return unsupported<CUresult>("cigParams need CUDA 12.5");
  }
  if (params != nullptr && params->numExecAffinityParams != 0) {
    return unsupported<CUresult>("execAffinityParams need CUDA 11.4");
  }
  return old(context, flags, device);
}

CUresult create_context(cuda_12_4::cuCtxCreate_v2_fn* plain,
                        cuda_12_4::cuCtxCreate_v3_fn* with_affinity, CUcontext* context,
                        CUctxCreateParams* params, unsigned flags, CUdevice device) {
  if (params == nullptr || params->numExecAffinityParams == 0 || params->cigParams != nullptr) {
    return create_plain_context(plain, context, params, flags, device);
  }
  return with_affinity(context, params->execAffinityParams, params->numExecAffinityParams, flags,
                       device);
}

// Before 11.7, the first version of the stream memory operations is the one that the mirror calls.
CUresult get_renumbered_attribute(cuda_11_7::cuDeviceGetAttribute_fn* old, int* value,
                                  CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS) {
    attribute = CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1;
  } else if (attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR) {
    attribute = CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1;
  }
  return old(value, attribute, device);
}

cudaError_t get_function_attributes(cuda_13_3::cudaFuncGetAttributes_fn* old,
                                    cudaFuncAttributes* attributes, const void* function) {
  return old(cleared(attributes), function);
}

}  // namespace hitch::adapters
