// Managed memory, batches of copies, and pointers.
#include <optional>

#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

constexpr const char* location_too_new =
    "a location other than a device or the host needs CUDA 12.2";

// Before 12.2, managed memory is placed by device number, where the CPU is -1.
template <class Location>
std::optional<int> device_number(const Location& location) {
  const int type = location.type;
  if (type == CU_MEM_LOCATION_TYPE_HOST) return CU_DEVICE_CPU;
  if (type != CU_MEM_LOCATION_TYPE_DEVICE) return std::nullopt;
  return location.id >= 0 ? location.id : CU_DEVICE_INVALID;
}

template <class Code, class Address, class Advice, class Location>
Code advise(Code (*old)(Address, size_t, Advice, int), Address address, size_t size, Advice advice,
            const Location& location) {
  const int kind = advice;
  const bool uses_location = kind == CU_MEM_ADVISE_SET_PREFERRED_LOCATION ||
                             kind == CU_MEM_ADVISE_SET_ACCESSED_BY ||
                             kind == CU_MEM_ADVISE_UNSET_ACCESSED_BY;
  const auto device = uses_location ? device_number(location) : CU_DEVICE_CPU;
  return device ? old(address, size, advice, *device) : unsupported<Code>(location_too_new);
}

template <class Code, class Address, class Location>
Code prefetch(Code (*old)(Address, size_t, int, CUstream), Address address, size_t size,
              const Location& location, unsigned flags, CUstream stream) {
  if (flags != 0) return invalid<Code>("flags must be 0");
  const auto device = device_number(location);
  return device ? old(address, size, *device, stream) : unsupported<Code>(location_too_new);
}

}  // namespace

cudaError_t advise_by_device(cuda_12_1::cudaMemAdvise_fn* old, const void* address, size_t size,
                             cudaMemoryAdvise advice, cudaMemLocation location) {
  return advise(old, address, size, advice, location);
}

CUresult advise_by_device(cuda_12_1::cuMemAdvise_fn* old, CUdeviceptr address, size_t size,
                          CUmem_advise advice, CUmemLocation location) {
  return advise(old, address, size, advice, location);
}

cudaError_t prefetch_by_device(cuda_12_1::cudaMemPrefetchAsync_fn* old, const void* address,
                               size_t size, cudaMemLocation location, unsigned flags,
                               cudaStream_t stream) {
  return prefetch(old, address, size, location, flags, stream);
}

CUresult prefetch_by_device(cuda_12_1::cuMemPrefetchAsync_fn* old, CUdeviceptr address, size_t size,
                            CUmemLocation location, unsigned flags, CUstream stream) {
  return prefetch(old, address, size, location, flags, stream);
}

// CUDA 12 also gives out the index of the copy that failed, and only reads these arrays.
cudaError_t copy_batch(cuda_12_9::cudaMemcpyBatchAsync_fn* old, void* const* destinations,
                       const void* const* sources, const size_t* sizes, size_t count,
                       cudaMemcpyAttributes* attributes, size_t* indexes, size_t attribute_count,
                       cudaStream_t stream) {
  size_t failed = 0;
  return old(const_cast<void**>(destinations), const_cast<void**>(sources),
             const_cast<size_t*>(sizes), count, attributes, indexes, attribute_count, &failed,
             stream);
}

CUresult copy_batch(cuda_12_9::cuMemcpyBatchAsync_fn* old, CUdeviceptr* destinations,
                    CUdeviceptr* sources, size_t* sizes, size_t count,
                    CUmemcpyAttributes* attributes, size_t* indexes, size_t attribute_count,
                    CUstream stream) {
  size_t failed = 0;
  return old(destinations, sources, sizes, count, attributes, indexes, attribute_count, &failed,
             stream);
}

cudaError_t copy_3d_batch(cuda_12_9::cudaMemcpy3DBatchAsync_fn* old, size_t count,
                          cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                          cudaStream_t stream) {
  size_t failed = 0;
  return old(count, copies, &failed, flags, stream);
}

CUresult copy_3d_batch(cuda_12_9::cuMemcpy3DBatchAsync_fn* old, size_t count,
                       CUDA_MEMCPY3D_BATCH_OP* copies, unsigned long long flags, CUstream stream) {
  size_t failed = 0;
  return old(count, copies, &failed, flags, stream);
}

cudaError_t get_pointer_attributes(cuda_13_3::cudaPointerGetAttributes_fn* old,
                                   cudaPointerAttributes* attributes, const void* address) {
  const cudaError_t code = old(cleared(attributes), address);
  if (code == cudaSuccess) attributes->localityDomainOrdinal = -1;  // in no locality domain
  return code;
}

}  // namespace hitch::adapters
