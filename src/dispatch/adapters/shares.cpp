// A share of a device's multiprocessors, which CUDA calls a device resource.
#include <algorithm>
#include <span>

#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {
namespace {

// Only the members that the driver does not know, since a split may write over its own input.
void clear_newer_members(CUdevResource* share) {
  if (share == nullptr) return;
  if (is_before<CUresult>(13000)) {
    share->sm.minSmPartitionSize = 0;
    share->sm.smCoscheduledAlignment = 0;
  }
  share->sm.flags = 0;
  share->sm.localityDomainId = 0;
  share->nextResource = nullptr;
}

template <class Code, class Function, class Share, class Group>
Code split(Function* old, Share* shares, unsigned count, const Share* whole, Share* rest,
           unsigned flags, Group* groups) {
  const auto wants_locality = [](const Group& group) {
    return (group.flags & (CU_DEV_SM_RESOURCE_GROUP_LOCALITY_DOMAIN_ID |
                           CU_DEV_SM_RESOURCE_GROUP_LOCALITY_DOMAIN_SUPPLEMENTAL_SMS)) != 0;
  };
  if (groups != nullptr && std::ranges::any_of(std::span(groups, count), wants_locality)) {
    return unsupported<Code>("a group in a locality domain needs CUDA 13.4");
  }
  return old(shares, count, whole, rest, flags, groups);
}

}  // namespace

CUresult get_share_of_device(cuda_13_0::cuDeviceGetDevResource_fn* old, CUdevice device,
                             CUdevResource* share, CUdevResourceType type) {
  clear_newer_members(share);
  return old(device, share, type);
}

CUresult get_share_of_context(cuda_13_0::cuCtxGetDevResource_fn* old, CUcontext context,
                              CUdevResource* share, CUdevResourceType type) {
  clear_newer_members(share);
  return old(context, share, type);
}

CUresult get_share_of_green_context(cuda_13_0::cuGreenCtxGetDevResource_fn* old, CUgreenCtx context,
                                    CUdevResource* share, CUdevResourceType type) {
  clear_newer_members(share);
  return old(context, share, type);
}

CUresult split_by_count(cuda_13_0::cuDevSmResourceSplitByCount_fn* old, CUdevResource* shares,
                        unsigned* count, const CUdevResource* whole, CUdevResource* rest,
                        unsigned flags, unsigned least) {
  if (shares != nullptr && count != nullptr) {
    for (CUdevResource& share : std::span(shares, *count)) clear_newer_members(&share);
  }
  clear_newer_members(rest);
  return old(shares, count, whole, rest, flags, least);
}

CUresult split_into_groups(cuda_13_3::cuDevSmResourceSplit_fn* old, CUdevResource* shares,
                           unsigned count, const CUdevResource* whole, CUdevResource* rest,
                           unsigned flags, CU_DEV_SM_RESOURCE_GROUP_PARAMS* groups) {
  return split<CUresult>(old, shares, count, whole, rest, flags, groups);
}

cudaError_t split_into_groups(cuda_13_3::cudaDevSmResourceSplit_fn* old, cudaDevResource* shares,
                              unsigned count, const cudaDevResource* whole, cudaDevResource* rest,
                              unsigned flags, cudaDevSmResourceGroupParams* groups) {
  return split<cudaError_t>(old, shares, count, whole, rest, flags, groups);
}

}  // namespace hitch::adapters
