// What the runtime tells of itself and of the devices, and access between devices.
#pragma once

#include "runtime/driver.hpp"

namespace hitch::runtime {

cudaError_t get_runtime_version(int* version);
const char* get_error_name(cudaError_t code);
const char* get_error_string(cudaError_t code);
cudaError_t get_entry_point(const char* name, void** address, unsigned long long flags,
                            cudaDriverEntryPointQueryResult* status);
cudaError_t get_entry_point_per_thread(const char* name, void** address, unsigned long long flags,
                                       cudaDriverEntryPointQueryResult* status);

cudaError_t get_device_properties(cudaDeviceProp* properties, int device);
cudaError_t enable_peer_access(int peer, unsigned flags);
cudaError_t disable_peer_access(int peer);

}  // namespace hitch::runtime
