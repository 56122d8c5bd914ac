// Three releases of NVML give a few fields the numbers that others have in all the rest.
#include <span>

#include "dispatch/adapters/limits.hpp"

namespace hitch::adapters {

nvmlReturn_t get_unmoved_fields(cuda_12_9::nvmlDeviceGetFieldValues_fn* old, nvmlDevice_t device,
                                int count, nvmlFieldValue_t* values) {
  const nvmlReturn_t code = old(device, count, values);
  if (code != NVML_SUCCESS) return code;
  const int version = dispatch::version_number(*loader::loaded(Component::nvml));
  for (nvmlFieldValue_t& value : std::span(values, count)) {
    const unsigned id = value.fieldId;
    const bool is_swapped = id == NVML_FI_DEV_IS_MIG_MODE_INDEPENDENT_MIG_QUERY_CAPABLE ||
                            id == NVML_FI_DEV_NVLINK_GET_POWER_THRESHOLD_MAX;
    const bool is_shifted = id >= NVML_FI_PWR_SMOOTHING_ENABLED;
    if ((version < 12080 && is_swapped) || (version >= 12090 && is_shifted)) {
      value.nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
    }
  }
  return code;
}

}  // namespace hitch::adapters
