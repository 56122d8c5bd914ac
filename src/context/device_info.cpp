#include "context/device_info.hpp"

#include <cstring>
#include <utility>

#include "context/driver.hpp"
#include "dispatch/calls.hpp"

namespace hitch::device {
namespace {

constexpr std::int32_t first_version_with_pools = 11020;

Result<> read_attributes(cuhitch_device_info& info) {
  const std::pair<std::int32_t*, std::int32_t> fields[] = {
      {&info.compute_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&info.compute_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&info.multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {&info.warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
      {&info.max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
      {&info.max_threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {&info.max_block[0], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
      {&info.max_block[1], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
      {&info.max_block[2], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
      {&info.max_grid[0], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
      {&info.max_grid[1], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
      {&info.max_grid[2], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
      {&info.registers_per_block, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
      {&info.shared_memory_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
      {&info.shared_memory_per_block_opt_in, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {&info.shared_memory_per_multiprocessor,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {&info.constant_memory, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
      {&info.l2_cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
      {&info.clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
      {&info.memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
      {&info.memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
      {&info.pci_domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
      {&info.pci_bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
      {&info.pci_device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
      {&info.compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
      {&info.integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
      {&info.ecc_enabled, CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
      {&info.supports_managed_memory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
      {&info.supports_concurrent_managed_access, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
  };
  for (const auto& [field, attribute] : fields) {
    HITCH_LET(value, device_attribute(info.index, attribute));
    *field = value;
  }
  if (driver_version() < first_version_with_pools) return {};
  HITCH_LET(has_pools, device_attribute(info.index, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED));
  info.supports_pools = has_pools;
  return {};
}

}  // namespace

Result<cuhitch_device_info> describe_device(std::int32_t device) {
  HITCH_TRY(require_device(device));
  cuhitch_device_info info{};
  info.struct_size = sizeof info;
  info.index = device;
  CUuuid uuid{};
  std::size_t total_memory = 0;
  HITCH_TRY(HITCH_DRIVER(cuDeviceGetName, info.name, sizeof info.name - 1, device));
  HITCH_TRY(HITCH_DRIVER(cuDeviceGetUuid, &uuid, device));
  HITCH_TRY(HITCH_DRIVER(cuDeviceTotalMem, &total_memory, device));
  std::memcpy(info.uuid, uuid.bytes, sizeof info.uuid);
  info.total_memory = total_memory;
  HITCH_TRY(read_attributes(info));
  return info;
}

}  // namespace hitch::device
