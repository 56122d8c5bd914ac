// The driver's side of the pools that cuhitch makes. None is ever given to cuMemPoolDestroy: with
// driver 580 that can crash the process, or hang each thread that synchronizes from then on, even
// if the pool is empty. So a destroyed pool is retired, and is given out again once it is empty.
//
// Call these inside a context's scope. They share a lock, and a forked child cannot enter one.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "status/result.hpp"

namespace hitch::device {

// An empty pool with the driver's default settings.
Result<CUmemoryPool> obtain_pool(std::int32_t device);

Result<> make_pool_current(std::int32_t device, CUmemoryPool pool);

// From now on the pool is not current, and keeps no memory but that of its remaining buffers.
// After a failure it may be retired again.
Result<> retire_pool(std::int32_t device, CUmemoryPool pool);

}  // namespace hitch::device
