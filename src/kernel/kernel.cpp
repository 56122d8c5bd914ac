#include "kernel/kernel.hpp"

#include <algorithm>

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "kernel/arguments.hpp"
#include "kernel/declaration.hpp"
#include "platform/process.hpp"
#include "status/codes.hpp"

namespace hitch {
namespace {

// Drivers before CUDA 12.4 cannot tell. The others refuse the index past the last.
std::optional<Signature> signature_by_driver(CUfunction function,
                                             const std::optional<Signature>& in_image) {
  Signature signature;
  while (signature.size() < max_parameter_bytes) {
    if (in_image && signature.size() == in_image->size()) return signature;
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult code = HITCH_RAW(cuFuncGetParamInfo, function, signature.size(), &offset, &size);
    if (code == CUDA_ERROR_INVALID_VALUE) return signature;
    if (code != CUDA_SUCCESS) break;
    signature.push_back({CUHITCH_PARAMETER_UNKNOWN, static_cast<std::uint32_t>(size),
                         static_cast<std::uint32_t>(offset)});
  }
  return std::nullopt;
}

Result<> store(Result<std::int32_t> value, std::uint32_t& limit) {
  if (!value) return std::move(value).failure();
  limit = static_cast<std::uint32_t>(*value);
  return {};
}

Result<LaunchLimits> find_limits(const Kernel& kernel, std::int32_t device) {
  LaunchLimits limits;
  std::uint32_t without_opt_in = 0;
  const std::array<std::pair<CUdevice_attribute, std::uint32_t*>, 9> of_device{{
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, limits.grid.data()},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &limits.grid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &limits.grid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, limits.block.data()},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &limits.block[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &limits.block[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits.device_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &without_opt_in},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &limits.shared_memory},
  }};
  for (const auto& [attribute, limit] : of_device) {
    HITCH_TRY(store(device::device_attribute(device, attribute), *limit));
  }
  HITCH_TRY(store(device::compute_capability(device), limits.capability));
  // A device that has no opt-in may report 0 for it.
  limits.shared_memory = std::max(limits.shared_memory, without_opt_in);
  HITCH_TRY(store(kernel.attribute(CUHITCH_KERNEL_MAX_THREADS_PER_BLOCK), limits.kernel_threads));
  HITCH_TRY(
      store(kernel.attribute(CUHITCH_KERNEL_STATIC_SHARED_MEMORY), limits.static_shared_memory));
  return limits;
}

// Such a failure must not name the kernel at hand, which need not be the guilty one.
bool is_fault(const Failure& failure) {
  return domain_of(failure.status()) == CUHITCH_DOMAIN_DRIVER &&
         dispatch::is_fault(static_cast<CUresult>(code_of(failure.status())));
}

Result<> require_attribute(std::int32_t attribute) {
  if (attribute >= 0) return {};
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "attribute is ", attribute, "; none is negative");
}

}  // namespace

Result<Parameter> Kernel::parameter(std::int32_t index) const {
  if (!signature) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the parameters of ", name, " are not known");
  }
  if (index < 0 || std::cmp_greater_equal(index, signature->size())) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, name, describe(*signature),
                " has no parameter of index ", index);
  }
  return (*signature)[static_cast<std::size_t>(index)];
}

Result<std::int32_t> Kernel::attribute(std::int32_t attribute) const {
  HITCH_TRY(require_attribute(attribute));
  int value = 0;
  const Result<> asked = HITCH_DRIVER(cuFuncGetAttribute, &value,
                                      static_cast<CUfunction_attribute>(attribute), native);
  if (asked) return value;
  if (is_fault(asked.failure())) return asked.failure();
  return fail(asked.failure().status(), "cannot read attribute ", attribute, " of ", name, ": ",
              asked.failure().message());
}

Result<> Kernel::set_attribute(std::int32_t attribute, std::int32_t value) {
  HITCH_TRY(require_attribute(attribute));
  const bool is_shared_memory = attribute == CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY && value >= 0;
  const auto size = static_cast<std::uint32_t>(value);
  if (is_shared_memory) HITCH_TRY(check_shared_memory(size, limits, name));
  if (Result<> told = HITCH_DRIVER(cuFuncSetAttribute, native,
                                   static_cast<CUfunction_attribute>(attribute), value);
      !told) {
    if (is_fault(told.failure())) return told;
    return fail(told.failure().status(), "cannot set attribute ", attribute, " of ", name, " to ",
                value, ": ", told.failure().message());
  }
  if (is_shared_memory) allowed_shared_memory.store(size, std::memory_order_release);
  return {};
}

// Asking for the most at once means that racing threads all ask for the same, and never again. A
// launch still takes only what it asks for.
Result<> Kernel::opt_in(std::uint32_t size) {
  HITCH_TRY(check_shared_memory(size, limits, name));
  return set_attribute(CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY,
                       static_cast<std::int32_t>(limits.dynamic_shared_memory()));
}

Result<std::unique_ptr<Kernel>> find_kernel(Lease<Module> module, std::string_view name,
                                            const char* declaration) {
  HITCH_LET(scope, module->enter());
  const std::string symbol = module->catalogue.symbol_for(name);
  HITCH_LET(function, find_function(*module, symbol, name));
  SignatureSources sources = module->catalogue.signature_sources(symbol);
  // The driver tells the count only by an error, which tools would report.
  sources.driver = signature_by_driver(function, sources.cubin ? sources.cubin : sources.ptx);

  auto kernel = std::make_unique<Kernel>();
  kernel->module = std::move(module);
  kernel->native = function;
  kernel->name = valid_utf8(name);
  kernel->signature = combine(sources);
  if (auto& signature = kernel->signature) {
    if (declaration != nullptr) HITCH_TRY(apply_declaration(declaration, kernel->name, *signature));
    kernel->last_addresses = std::vector<std::atomic<std::uint64_t>>(signature->size());
    kernel->shortcuts = std::vector<Shortcut>(signature->begin(), signature->end());
    kernel->room_count = rooms_for(*signature);
  }
  kernel->is_synchronous = platform::variable("CUDA_LAUNCH_BLOCKING") == "1";
  HITCH_LET(limits, find_limits(*kernel, scope.context().device));
  kernel->limits = limits;
  HITCH_LET(allowed, kernel->attribute(CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY));
  kernel->allowed_shared_memory = static_cast<std::uint32_t>(allowed);
  return kernel;
}

Result<BlockSuggestion> suggest_block_size(Kernel& kernel, std::uint32_t shared_memory) {
  HITCH_LET(scope, kernel.enter());
  // Without the opt-in the driver finds that no block fits. Another handle may have undone it.
  HITCH_LET(allowed, kernel.attribute(CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY));
  if (std::cmp_greater(shared_memory, allowed)) HITCH_TRY(kernel.opt_in(shared_memory));
  int grid = 0;
  int block = 0;
  HITCH_TRY(HITCH_DRIVER(cuOccupancyMaxPotentialBlockSize, &grid, &block, kernel.native, nullptr,
                         shared_memory, 0));
  if (block <= 0) {
    return fail(CUHITCH_ERROR_OUT_OF_RANGE, "no block of ", kernel.name, " fits the device with ",
                shared_memory, " bytes of dynamic shared memory");
  }
  return BlockSuggestion{static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(grid)};
}

}  // namespace hitch
