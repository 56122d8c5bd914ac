// The arguments of one launch: checked against the kernel's parameters, and held until the driver
// has them. The usual cases are inline, and all else is kept out of the launch with noinline.
#pragma once

#include <array>
#include <memory>
#include <new>

#include "kernel/homes.hpp"
#include "kernel/kernel.hpp"
#include "memory/buffer.hpp"

namespace hitch {

// Room for one argument. Nothing in it is set until it is needed.
struct ArgumentRoom {
  std::uint64_t bits;
  // These two are filled from the start of the rooms, and not by the argument's index.
  cuhitch_array* owned;
  alignas(device::BufferUse) std::array<std::byte, sizeof(device::BufferUse)> use;
};

// One for each parameter. Behind those lie the bytes of spans and mdspans, each at its offset.
std::size_t rooms_for(const Signature& signature);

// Such as "argument 2 of k(int32, pointer)". It counts from 1, as compilers do.
[[gnu::cold, gnu::noinline]] std::string subject(const Kernel& kernel, std::size_t index);

class Arguments {
 public:
  Arguments(const Kernel& kernel, const cuhitch_launch_config& config, ArgumentRoom* rooms)
      : homes(kernel.context()), kernel_(kernel), config_(config), rooms_(rooms) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    while (buffer_count_ != 0) std::destroy_at(buffer(--buffer_count_));
  }

  // Makes `value` point to the parameter's bytes.
  Result<> add(std::size_t index, const cuhitch_argument& argument, void*& value) {
    const Shortcut& shortcut = kernel_.shortcuts[index];
    std::uint64_t& bits = rooms_[index].bits;
    value = &bits;
    if (shortcut.takes_buffer() && argument.kind == CUHITCH_ARGUMENT_BUFFER) {
      return add_buffer(index, argument.value.as_buffer, bits);
    }
    if (shortcut.takes_buffer() && argument.kind == CUHITCH_ARGUMENT_ARRAY) {
      auto* array = static_cast<cuhitch_array*>(const_cast<void*>(argument.value.as_pointer));
      static_assert(int{CUHITCH_CONFIG_STRIDED} == int{CUHITCH_ARRAY_STRIDED});
      return add_array(index, array, config_.flags & CUHITCH_CONFIG_STRIDED, bits);
    }
    if (shortcut.convert(argument, bits)) [[likely]] {
      return {};
    }
    return add_any(index, argument, bits, value);
  }

  [[nodiscard]] bool has_empty_array() const { return has_empty_array_; }

  // What the launch is, once it is known where it runs.
  [[nodiscard]] device::Work work(CUstream stream, bool is_named) const {
    for (std::size_t index = 0; index < owned_count_; ++index) {
      if (is_off_home(*rooms_[index].owned, stream, is_named)) return device::Work::with_tokens;
    }
    return buffer_count_ != 0 ? device::Work::with_blocks : device::Work::without_blocks;
  }

  [[gnu::noinline]] void gather(device::Kept& kept, device::Span span, CUstream stream,
                                bool is_named) const;

  Homes homes;

 private:
  [[nodiscard]] device::BufferUse* buffer(std::size_t index) const {
    return std::launder(reinterpret_cast<device::BufferUse*>(rooms_[index].use.data()));
  }

  // Whether its library could reuse the memory under the kernel. Unless a stream is named, each
  // home waits for the kernel.
  [[nodiscard]] bool is_off_home(const cuhitch_array& array, CUstream stream, bool is_named) const {
    if (array.home_kind != CUHITCH_HOME_FRAMEWORK) return true;
    const void* home = array.home == CU_STREAM_LEGACY ? nullptr : array.home;
    return is_named && (home != stream || array.device != kernel_.context().device);
  }

  Result<> add_buffer(std::size_t index, cuhitch_buffer handle, std::uint64_t& bits) {
    auto& use = *new (rooms_[buffer_count_++].use.data())
                    device::BufferUse{Lease<device::Buffer>(handle), {}, {}};
    homes.add_default();
    const bool needs_only_its_lease = use.buffer && use.buffer->whole == 0 &&
                                      use.buffer->context() == kernel_.context() &&
                                      use.extent().device_address != 0 && use.extent().size != 0 &&
                                      use.buffer->was_queued.load(std::memory_order_relaxed);
    if (!needs_only_its_lease) [[unlikely]] {
      HITCH_TRY(hold_any(index, handle, use));
    }
    bits = use.extent().device_address;
    if (kernel_.shortcuts[index].is_aligned(bits)) [[likely]] {
      return {};
    }
    return use.extent().size == 0 ? Result<>() : misaligned(index, bits);
  }

  [[nodiscard]] bool is_usual(std::size_t index, const cuhitch_array* array,
                              std::uint32_t allowed) const {
    return array != nullptr && array->struct_size == sizeof *array &&
           (array->flags & ~allowed) == 0 && kernel_.shortcuts[index].accepts(*array);
  }

  // `strided` is that flag if the array may have it.
  Result<> add_array(std::size_t index, cuhitch_array* array, std::uint32_t strided,
                     std::uint64_t& bits) {
    const Shortcut& shortcut = kernel_.shortcuts[index];
    const std::uint32_t allowed = CUHITCH_ARRAY_READ_ONLY | strided;
    if (!is_usual(index, array, allowed)) [[unlikely]] {
      HITCH_TRY(admit_any(index, array, allowed | CUHITCH_ARRAY_WRAPPED));
    }
    if (array->buffer != 0) return add_buffer(index, array->buffer, bits);
    bits = reinterpret_cast<std::uintptr_t>(array->address);
    std::int32_t device = array->device;
    // A low address is most likely an offset from null.
    if (device != kernel_.context().device || bits <= UINT32_MAX || array->size == 0 ||
        !shortcut.is_aligned(bits)) [[unlikely]] {
      HITCH_TRY(locate(index, *array, bits, device));
    }
    if (array->home_kind != CUHITCH_HOME_NONE) {
      homes.add({static_cast<CUstream>(array->home), device, true});
    }
    if (array->owner != 0) {
      array->is_kept = 0;
      rooms_[owned_count_++].owned = array;
    }
    return {};
  }

  // For any buffer: a new one, a view, one of another context, an empty one, or none at all.
  [[gnu::noinline]] Result<> hold_any(std::size_t index, cuhitch_buffer handle,
                                      device::BufferUse& use);
  [[gnu::noinline]] Result<> admit_any(std::size_t index, const cuhitch_array* array,
                                       std::uint32_t allowed);
  // For an array that may be empty, or out of the device's reach.
  [[gnu::noinline]] Result<> locate(std::size_t index, const cuhitch_array& array,
                                    std::uint64_t& bits, std::int32_t& device);
  [[gnu::noinline]] Result<> add_any(std::size_t index, const cuhitch_argument& argument,
                                     std::uint64_t& bits, void*& value);
  [[gnu::noinline]] Result<> add_view(std::size_t index, const cuhitch_argument& argument,
                                      void*& value);
  [[nodiscard]] Result<> check_address(std::size_t index, std::uint64_t address) const;
  [[nodiscard, gnu::cold, gnu::noinline]] Failure misaligned(std::size_t index,
                                                             std::uint64_t address) const;

  const Kernel& kernel_;
  const cuhitch_launch_config& config_;
  ArgumentRoom* rooms_;
  std::size_t buffer_count_ = 0;
  std::size_t owned_count_ = 0;
  bool has_empty_array_ = false;
};

}  // namespace hitch
