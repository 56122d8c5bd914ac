// Before 11.2 the parameters of external semaphores are shorter, so an array of them has another
// stride. Passing one at a time queues the same work, and needs no second array.
#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

template <class Old, class New>
cudaError_t for_each(cudaError_t (*old)(const cudaExternalSemaphore_t*, const Old*, unsigned,
                                        cudaStream_t),
                     const cudaExternalSemaphore_t* semaphores, const New* parameters,
                     unsigned count, cudaStream_t stream) {
  if (count == 0) return old(semaphores, nullptr, 0, stream);
  if (semaphores == nullptr || parameters == nullptr) {
    return invalid<cudaError_t>("the semaphores or their parameters are null");
  }
  for (unsigned index = 0; index < count; ++index) {
    Old one{};
    std::memcpy(&one.params, &parameters[index].params, sizeof one.params);
    one.flags = parameters[index].flags;
    if (const cudaError_t code = old(&semaphores[index], &one, 1, stream)) return code;
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t signal_each(cuda_11_7::cudaSignalExternalSemaphoresAsync_fn* old,
                        const cudaExternalSemaphore_t* semaphores,
                        const cudaExternalSemaphoreSignalParams* parameters, unsigned count,
                        cudaStream_t stream) {
  return for_each(old, semaphores, parameters, count, stream);
}

cudaError_t wait_for_each(cuda_11_7::cudaWaitExternalSemaphoresAsync_fn* old,
                          const cudaExternalSemaphore_t* semaphores,
                          const cudaExternalSemaphoreWaitParams* parameters, unsigned count,
                          cudaStream_t stream) {
  return for_each(old, semaphores, parameters, count, stream);
}

}  // namespace hitch::adapters
