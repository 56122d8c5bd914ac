#include "kernel/launch_attributes.hpp"

#include <algorithm>
#include <span>

#include "context/context_registry.hpp"
#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "status/arguments.hpp"

namespace hitch {
namespace {

using Extents = std::array<std::uint64_t, 3>;

constexpr std::int32_t first_with_attributes = 11080;
// Larger clusters need an opt-in.
constexpr std::uint64_t most_in_portable_cluster = 8;

template <class Number>
Extents extents_of(const Number* values) {
  return {values[0], values[1], values[2]};
}

std::uint64_t product(const Extents& extents) {
  return extents[0] * extents[1] * extents[2];
}

std::string text_of(const Extents& extents) {
  return concat(extents[0], " x ", extents[1], " x ", extents[2]);
}

Result<> check_division(const Kernel& kernel, const cuhitch_launch_config& config,
                        const Extents& cluster) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (cluster[axis] != 0 && config.grid[axis] % cluster[axis] == 0) continue;
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the grid for ", kernel.name, " is ",
                text_of(extents_of(config.grid)), ", which is no multiple of its cluster of ",
                text_of(cluster), " blocks");
  }
  return {};
}

Result<> set_cluster(const Kernel& kernel, const cuhitch_launch_config& config,
                     const Extents& values, CUlaunchAttributeValue& native) {
  HITCH_TRY(check_division(kernel, config, values));
  native.clusterDim = {static_cast<unsigned>(values[0]), static_cast<unsigned>(values[1]),
                       static_cast<unsigned>(values[2])};
  if (product(values) <= most_in_portable_cluster) return {};
  return HITCH_DRIVER(cuFuncSetAttribute, kernel.native,
                      CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

struct AttributeRow {
  std::int32_t id;
  CUlaunchAttributeID native;
  const char* launch;
  std::int32_t least_driver;
  std::uint32_t least_capability;
  // Null for a switch, whose first value is 1 or 0.
  Result<> (*set)(const Kernel&, const cuhitch_launch_config&, const Extents&,
                  CUlaunchAttributeValue&);
};

constexpr std::array<AttributeRow, LaunchAttributes::known_count> attribute_rows{{
    {CUHITCH_LAUNCH_CLUSTER, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, "a launch in clusters",
     first_with_attributes, 90, set_cluster},
    {CUHITCH_LAUNCH_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, "a cooperative launch", 0, 60,
     nullptr},
    {CUHITCH_LAUNCH_DEPENDENT, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
     "a dependent launch", first_with_attributes, 90, nullptr},
}};

Result<> check_support(const AttributeRow& row, const Kernel& kernel) {
  if (const std::uint32_t has = kernel.limits.capability; has < row.least_capability) {
    return fail(CUHITCH_ERROR_UNSUPPORTED_ARCH, row.launch, " of ", kernel.name,
                " needs a GPU of compute capability ", row.least_capability / 10, ".",
                row.least_capability % 10, " or newer; this one has ", has / 10, ".", has % 10);
  }
  if (const std::int32_t has = device::driver_version(); has < row.least_driver) {
    return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, row.launch, " of ", kernel.name,
                " needs a driver for CUDA ", row.least_driver / 1000, ".",
                row.least_driver % 1000 / 10, " or newer; this one is for ", has / 1000, ".",
                has % 1000 / 10);
  }
  return {};
}

// What __cluster_dims__ says; zeros without it.
Extents required_cluster(const Kernel& kernel) {
  Extents cluster{};
  if (kernel.limits.capability < 90 || device::driver_version() < first_with_attributes) return {};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Result<std::int32_t> size =
        kernel.attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + static_cast<int>(axis));
    cluster[axis] = size ? static_cast<std::uint64_t>(*size) : 0;
  }
  return cluster;
}

Result<> check_cluster_size(const Kernel& kernel, const CUlaunchConfig& config,
                            const Extents& cluster) {
  CUlaunchConfig bare = config;
  bare.numAttrs = 0;
  int most = 0;
  if (HITCH_RAW(cuOccupancyMaxPotentialClusterSize, &most, kernel.native, &bare) != CUDA_SUCCESS ||
      std::cmp_less_equal(product(cluster), most)) {
    return {};
  }
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the cluster for ", kernel.name, " has ",
              product(cluster),
              " blocks; with this block and shared memory the device takes at most ", most);
}

// The most blocks that can run at once.
Result<std::uint64_t> resident_blocks(const Kernel& kernel, const CUlaunchConfig& config,
                                      const Extents& cluster) {
  int count = 0;
  if (product(cluster) != 0) {
    HITCH_TRY(HITCH_DRIVER(cuOccupancyMaxActiveClusters, &count, kernel.native, &config));
    return product(cluster) * static_cast<std::uint64_t>(count);
  }
  const auto threads = static_cast<int>(config.blockDimX * config.blockDimY * config.blockDimZ);
  HITCH_TRY(HITCH_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &count, kernel.native,
                         threads, config.sharedMemBytes));
  HITCH_LET(device, device::current_device());
  HITCH_LET(multiprocessors,
            device::device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(multiprocessors);
}

}  // namespace

Result<LaunchAttributes> LaunchAttributes::read(const Kernel& kernel,
                                                const cuhitch_launch_config& config) {
  LaunchAttributes attributes;
  for (std::uint64_t index = 0; index < config.attribute_count; ++index) {
    HITCH_TRY(require(config.attributes, "config.attributes"));
    HITCH_LET(attribute, read_struct(item_of(config.attributes, index), "a launch attribute"));
    HITCH_TRY(attributes.add(kernel, config, attribute));
  }
  return attributes;
}

Result<> LaunchAttributes::add(const Kernel& kernel, const cuhitch_launch_config& config,
                               const cuhitch_launch_attribute& attribute) {
  const auto row = std::ranges::find(attribute_rows, attribute.id, &AttributeRow::id);
  if (row == attribute_rows.end()) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "a launch attribute has the id ", attribute.id,
                ", which is no CUHITCH_LAUNCH_ constant of this release");
  }
  const std::uint32_t bit = 1U << static_cast<unsigned>(row->id);
  if ((seen_ & bit) != 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "the attribute for ", row->launch,
                " is given twice");
  }
  seen_ |= bit;
  const Extents values = extents_of(attribute.values);
  if (row->set == nullptr && values == Extents{}) return {};
  if (row->set == nullptr && values != Extents{1, 0, 0}) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the attribute for ", row->launch,
                " takes a first value of 1 or 0, and 0 for the others");
  }
  HITCH_TRY(check_support(*row, kernel));
  CUlaunchAttribute& native = list_[count_++];
  native.id = row->native;
  if (row->set != nullptr) return row->set(kernel, config, values, native.value);
  // Every switch is an int at the start of the union.
  native.value.cooperative = 1;
  return {};
}

const CUlaunchAttributeValue* LaunchAttributes::find(CUlaunchAttributeID id) const {
  for (const CUlaunchAttribute& attribute : std::span(list_.data(), count_)) {
    if (attribute.id == id) return &attribute.value;
  }
  return nullptr;
}

CUlaunchConfig LaunchAttributes::native(const cuhitch_launch_config& config,
                                        CUstream stream) const {
  return {config.grid[0],
          config.grid[1],
          config.grid[2],
          config.block[0],
          config.block[1],
          config.block[2],
          config.shared_memory,
          stream,
          const_cast<CUlaunchAttribute*>(list_.data()),
          count_};
}

CUresult LaunchAttributes::launch(const Kernel& kernel, const cuhitch_launch_config& config,
                                  CUstream stream, void** values) const {
  if (count_ == 0) return launch_plainly(kernel, config, stream, values);
  if (device::driver_version() < first_with_attributes) {
    return HITCH_RAW(cuLaunchCooperativeKernel, kernel.native, config.grid[0], config.grid[1],
                     config.grid[2], config.block[0], config.block[1], config.block[2],
                     config.shared_memory, stream, values);
  }
  const CUlaunchConfig extended = native(config, stream);
  return HITCH_RAW(cuLaunchKernelEx, &extended, kernel.native, values, nullptr);
}

Result<> LaunchAttributes::explain(const Kernel& kernel, const cuhitch_launch_config& config,
                                   CUresult code) const {
  const bool is_too_large = code == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  if (!is_too_large && code != CUDA_ERROR_INVALID_CLUSTER_SIZE &&
      code != CUDA_ERROR_INVALID_VALUE) {
    return {};
  }
  const Extents required = required_cluster(kernel);
  Extents cluster = required;
  if (const CUlaunchAttributeValue* given = find(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)) {
    cluster = {given->clusterDim.x, given->clusterDim.y, given->clusterDim.z};
  }
  if (product(required) != 0 && cluster != required) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the cluster for ", kernel.name, " is ",
                text_of(cluster), ", but its __cluster_dims__ are ", text_of(required));
  }
  const CUlaunchConfig extended = native(config, nullptr);
  if (product(cluster) != 0) {
    HITCH_TRY(check_division(kernel, config, cluster));
    HITCH_TRY(check_cluster_size(kernel, extended, cluster));
  }
  if (!is_too_large) return {};
  HITCH_LET(most, resident_blocks(kernel, extended, cluster));
  const std::uint64_t blocks = product(extents_of(config.grid));
  const std::string limit = blocks > most ? concat("the device runs at most ", most)
                                          : std::string("this context cannot run as many");
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the cooperative grid for ", kernel.name, " has ", blocks,
              " blocks; ", limit, " at once, with ", threads_in_block(config), " threads and ",
              config.shared_memory, " bytes of dynamic shared memory each; use fewer, and a loop");
}

}  // namespace hitch
