// A kernel, with all that a launch needs to know found beforehand.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/limits.hpp"
#include "kernel/module.hpp"
#include "kernel/shortcut.hpp"

namespace hitch {

class Kernel final : public Object {
 public:
  static constexpr HandleKind kind = HandleKind::kernel;

  [[nodiscard]] const device::Context& context() const { return module->context(); }
  [[nodiscard]] Result<device::ContextScope> enter() const { return module->enter(); }
  [[nodiscard]] Result<Parameter> parameter(std::int32_t index) const;

  Result<> release() override { return module.release(); }
  void discard(std::unique_ptr<Object> /*self*/) override {}
  [[nodiscard]] bool discard_may_wait() const override { return module->discard_may_wait(); }

  // These need the context current.
  [[nodiscard]] Result<std::int32_t> attribute(std::int32_t attribute) const;
  Result<> set_attribute(std::int32_t attribute, std::int32_t value);

  // Opts in to this much dynamic shared memory, if the kernel may not have it yet.
  Result<> allow_shared_memory(std::uint32_t size) {
    if (size <= allowed_shared_memory.load(std::memory_order_acquire)) [[likely]] {
      return {};
    }
    return opt_in(size);
  }
  [[gnu::cold, gnu::noinline]] Result<> opt_in(std::uint32_t size);

  Lease<Module> module;
  CUfunction native = nullptr;
  std::optional<Signature> signature;
  // One for each parameter.
  std::vector<Shortcut> shortcuts;
  // How many ArgumentRooms a launch needs.
  std::size_t room_count = 0;
  // For each parameter, the last bare address that passed.
  mutable std::vector<std::atomic<std::uint64_t>> last_addresses;
  LaunchLimits limits;
  // Under CUDA_LAUNCH_BLOCKING a launch waits for its kernel, and so reports that one's fault.
  bool is_synchronous = false;
  // Until the first launch, and for good if launches are synchronous.
  std::atomic<bool> needs_a_look{true};
  // As the driver had it when last asked or told.
  std::atomic<std::uint32_t> allowed_shared_memory{0};
  // As the user gave it.
  std::string name;
};

// The declaration, which may be null, is such as "float* x, int n".
Result<std::unique_ptr<Kernel>> find_kernel(Lease<Module> module, std::string_view name,
                                            const char* declaration);

struct BlockSuggestion {
  std::uint32_t block_size;
  std::uint32_t min_grid_size;
};

Result<BlockSuggestion> suggest_block_size(Kernel& kernel, std::uint32_t shared_memory);

}  // namespace hitch
