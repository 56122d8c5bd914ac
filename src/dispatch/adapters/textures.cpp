// Texture and surface objects, whose descriptions grew at the end.
#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

constexpr const char* flags_too_new = "a resource's flags need CUDA 13.0";

bool has_flags(const cudaResourceDesc* resource) {
  return resource != nullptr && resource->flags != 0;
}

cudaError_t check_texture(const cudaResourceDesc* resource, const cudaTextureDesc* texture) {
  if (has_flags(resource)) return unsupported<cudaError_t>(flags_too_new);
  if (texture != nullptr && texture->seamlessCubemap != 0 && is_before<cudaError_t>(11060)) {
    return unsupported<cudaError_t>("seamlessCubemap needs CUDA 11.6");
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t create_texture(cuda_12_9::cudaCreateTextureObject_fn* old, cudaTextureObject_t* made,
                           const cudaResourceDesc* resource, const cudaTextureDesc* texture,
                           const cudaResourceViewDesc* view) {
  if (const cudaError_t code = check_texture(resource, texture)) return code;
  return old(made, resource, texture, view);
}

cudaError_t create_surface(cuda_12_9::cudaCreateSurfaceObject_fn* old, cudaSurfaceObject_t* made,
                           const cudaResourceDesc* resource) {
  return has_flags(resource) ? unsupported<cudaError_t>(flags_too_new) : old(made, resource);
}

// The struct that 11.8 calls _v2 is the one that every later version has.
cudaError_t create_texture_v2(cuda_11_8::cudaCreateTextureObject_v2_fn* old,
                              cudaTextureObject_t* made, const cudaResourceDesc* resource,
                              const cudaTextureDesc* texture, const cudaResourceViewDesc* view) {
  static_assert(sizeof(cuda_11_8::cudaTextureDesc_v2) == sizeof(cudaTextureDesc));
  if (const cudaError_t code = check_texture(resource, texture)) return code;
  return old(made, resource, reinterpret_cast<const cuda_11_8::cudaTextureDesc_v2*>(texture), view);
}

cudaError_t get_texture(cuda_11_7::cudaGetTextureObjectTextureDesc_fn* old,
                        cudaTextureDesc* texture, cudaTextureObject_t object) {
  return old(cleared(texture), object);
}

cudaError_t get_resource(cuda_12_9::cudaGetTextureObjectResourceDesc_fn* old,
                         cudaResourceDesc* resource, cudaTextureObject_t object) {
  return old(cleared(resource), object);
}

cudaError_t get_view(cuda_12_9::cudaGetTextureObjectResourceViewDesc_fn* old,
                     cudaResourceViewDesc* view, cudaTextureObject_t object) {
  return old(cleared(view), object);
}

}  // namespace hitch::adapters
