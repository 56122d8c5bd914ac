// The driver's launch runs enough code to empty the processor's first cache, so what a launch costs
// here goes by the size of the code that it touches. The usual case is flattened into one short
// function, and all else is kept out of it with noinline.
#include "kernel/launch.hpp"

#include <array>
#include <memory>
#include <new>
#include <vector>

#include "dispatch/calls.hpp"
#include "kernel/conversion.hpp"
#include "kernel/kernel.hpp"
#include "kernel/launch_attributes.hpp"
#include "lifetime/capture.hpp"
#include "memory/buffer.hpp"
#include "status/arguments.hpp"
#include "stream/stream.hpp"

namespace hitch {
namespace {

// Counts from 1, as compilers do.
[[gnu::cold, gnu::noinline]] std::string subject(const Kernel& kernel, std::size_t index) {
  return concat("argument ", index + 1, " of ", kernel.name, describe(*kernel.signature));
}

[[gnu::cold, gnu::noinline]] Failure about_argument(const Kernel& kernel, std::size_t index,
                                                    const Failure& why) {
  return fail(why.status(), subject(kernel, index), ": ", why.message());
}

[[gnu::cold, gnu::noinline]] Failure wrong_count(const Kernel& kernel, std::uint64_t count) {
  if (!kernel.signature) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the arguments of ", kernel.name,
                " cannot be checked, since neither its image nor this driver tells its parameters; "
                "load a cubin or PTX, update the driver to CUDA 12.4, or launch it unchecked");
  }
  const std::size_t wanted = kernel.signature->size();
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, kernel.name, describe(*kernel.signature), " takes ",
              wanted, wanted == 1 ? " argument" : " arguments", ", not ", count);
}

// Room for one argument. Nothing in it is set until it is needed.
struct ArgumentRoom {
  std::uint64_t bits;
  alignas(device::BufferUse) std::array<std::byte, sizeof(device::BufferUse)> use;
};

// Keeps the buffers of a launch alive until the driver has it.
class HeldBuffers {
 public:
  explicit HeldBuffers(ArgumentRoom* rooms) : rooms_(rooms) {}
  HeldBuffers(const HeldBuffers&) = delete;
  HeldBuffers& operator=(const HeldBuffers&) = delete;
  ~HeldBuffers() {
    while (count_ != 0)
      std::destroy_at(std::launder(static_cast<device::BufferUse*>(place(--count_))));
  }

  // The lease is empty if the handle is not a live buffer.
  device::BufferUse& add(cuhitch_buffer handle) {
    return *new (place(count_++)) device::BufferUse{Lease<device::Buffer>(handle), {}, {}};
  }

  [[nodiscard]] bool is_empty() const { return count_ == 0; }

  void gather(device::Kept& kept, device::Span span) {
    for (std::size_t index = 0; index < count_; ++index) {
      std::launder(static_cast<device::BufferUse*>(place(index)))->gather(kept, span);
    }
  }

 private:
  void* place(std::size_t index) { return rooms_[index].use.data(); }

  ArgumentRoom* rooms_;
  std::size_t count_ = 0;
};

bool needs_only_its_lease(const device::BufferUse& use, const device::Context& context) {
  return use.buffer && use.buffer->whole == 0 && use.buffer->context() == context &&
         use.extent().device_address != 0 && use.buffer->was_queued.load(std::memory_order_relaxed);
}

// For any buffer: a new one, a view, one of another context, an empty one, or none at all.
[[gnu::noinline]] Result<> hold_any(const Kernel& kernel, std::size_t index, cuhitch_buffer handle,
                                    device::BufferUse& use) {
  Result<device::BufferUse> found = device::use_buffer(kernel.context(), handle);
  if (!found) return about_argument(kernel, index, found.failure());
  use = std::move(*found);
  use.note_queued(kernel.context());
  if (use.extent().size == 0) return {};
  if (use.extent().device_address == 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject(kernel, index),
                ": the device cannot reach this buffer; pin it with CUHITCH_PINNED_MAPPED");
  }
  const std::int32_t here = kernel.context().device;
  const std::int32_t there = use.buffer->context().device;
  if (here == there || use.extent().kind != CUHITCH_MEMORY_DEVICE) return {};
  HITCH_LET(is_reachable, use.owner()->is_reachable_from(here));
  if (is_reachable) return {};
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject(kernel, index), ": the buffer is on device ",
              there, ", which device ", here,
              " cannot reach; copy it, or allow peer access (to a pool with cuMemPoolSetAccess)");
}

// For an argument that has no shortcut, which a buffer in the right place always has.
[[gnu::noinline]] Result<> convert_any(const Kernel& kernel, std::size_t index,
                                       const cuhitch_argument& argument, std::uint64_t& bits,
                                       void*& value) {
  const Parameter& parameter = (*kernel.signature)[index];
  const Conversion converted = convert(parameter, argument);
  bits = converted.bits;
  if (converted.verdict == Verdict::in_place) value = const_cast<void*>(argument.value.as_pointer);
  if (converted.verdict == Verdict::in_place || converted.verdict == Verdict::converted) return {};
  return explain_refusal(converted.verdict, parameter, argument, subject(kernel, index));
}

// For structs of any size. The copies have the present one.
Result<std::vector<cuhitch_argument>> read_arguments(const Kernel& kernel,
                                                     const cuhitch_argument* given) {
  std::vector<cuhitch_argument> arguments(kernel.signature->size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    cuhitch_argument& argument = arguments[index];
    const Result<> read = read_struct_bytes(item_of(given, index), &argument,
                                            sizes_of<cuhitch_argument>, "the argument");
    if (!read) return about_argument(kernel, index, read.failure());
    if (argument.struct_size != struct_size_of(given)) {
      return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject(kernel, index),
                  ": its struct_size differs from that of the first");
    }
    argument.struct_size = sizeof argument;
  }
  return arguments;
}

// The opt-in belongs to the function, so another handle or the mirror may have taken it back.
[[gnu::cold, gnu::noinline]] Result<> recover(Kernel& kernel, const cuhitch_launch_config& config,
                                              CUstream stream, void** values, CUresult code) {
  HITCH_LET(attributes, LaunchAttributes::read(kernel, config));
  if (code == CUDA_ERROR_INVALID_VALUE && config.shared_memory != 0) {
    HITCH_LET(allowed, kernel.attribute(CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY));
    if (std::cmp_greater(config.shared_memory, allowed)) {
      HITCH_TRY(kernel.opt_in(config.shared_memory));
      code = attributes.launch(kernel, config, stream, values);
      if (code == CUDA_SUCCESS) return {};
    }
  }
  HITCH_TRY(attributes.explain(kernel, config, code));
  const Failure failure = dispatch::driver_failure("cuLaunchKernel", code);
  return fail(failure.status(), "cannot launch ", kernel.name, " with a grid of ", config.grid[0],
              " x ", config.grid[1], " x ", config.grid[2], " and blocks of ", config.block[0],
              " x ", config.block[1], " x ", config.block[2], ": ", failure.message());
}

[[gnu::noinline]] Result<> launch_with_attributes(Kernel& kernel,
                                                  const cuhitch_launch_config& config,
                                                  CUstream stream, void** values) {
  HITCH_LET(attributes, LaunchAttributes::read(kernel, config));
  const CUresult code = attributes.launch(kernel, config, stream, values);
  if (code == CUDA_SUCCESS) return {};
  return recover(kernel, config, stream, values, code);
}

// With the kernel's context current, or a green one of it, as for the next two.
Result<> queue(Lease<Kernel>& kernel, bool is_green, const cuhitch_launch_config& config,
               void** values, HeldBuffers& buffers) {
  if (!has_valid_shape(config, kernel->limits)) [[unlikely]] {
    return explain_shape(config, kernel->limits, kernel->name);
  }
  const device::StreamUse stream{config.stream != 0 ? Lease<device::Stream>(config.stream)
                                                    : Lease<device::Stream>()};
  if (config.stream != 0 && (!stream.stream || stream.stream->context() != kernel->context()))
      [[unlikely]] {
    return device::explain_unusable_stream(config.stream, kernel->context());
  }
  HITCH_TRY(kernel->allow_shared_memory(config.shared_memory));
  if (config.attribute_count != 0) [[unlikely]] {
    HITCH_TRY(launch_with_attributes(*kernel, config, stream.native(), values));
  } else if (const CUresult code = launch_plainly(*kernel, config, stream.native(), values))
      [[unlikely]] {
    HITCH_TRY(recover(*kernel, config, stream.native(), values, code));
  }
  using device::Work;
  use(queue_of(kernel->context(), is_green, stream),
      buffers.is_empty() ? Work::without_blocks : Work::with_blocks,
      [&](device::Kept& kept, device::Span span) {
        kept.add(kernel->module.share());
        buffers.gather(kept, span);
      });
  return {};
}

// The three arrays have an item for each parameter.
Result<> convert_and_queue(Lease<Kernel>& kernel, bool is_green,
                           const cuhitch_launch_config& config, const cuhitch_argument* arguments,
                           ArgumentRoom* rooms, void** values) {
  HeldBuffers buffers(rooms);
  std::size_t index = 0;
  for (const Shortcut& shortcut : kernel->shortcuts) {
    cuhitch_argument room;  // NOLINT(*-member-init)
    const cuhitch_argument& argument = widened(item_of(arguments, index), room);
    std::uint64_t& bits = rooms[index].bits;
    values[index] = &bits;
    if (argument.kind == CUHITCH_ARGUMENT_BUFFER && shortcut.takes_buffer()) {
      device::BufferUse& use = buffers.add(argument.value.as_buffer);
      if (!needs_only_its_lease(use, kernel->context())) [[unlikely]] {
        HITCH_TRY(hold_any(*kernel, index, argument.value.as_buffer, use));
      }
      bits = use.extent().device_address;
    } else if (!shortcut.convert(argument, bits)) [[unlikely]] {
      HITCH_TRY(convert_any(*kernel, index, argument, bits, values[index]));
    }
    ++index;
  }
  return queue(kernel, is_green, config, index != 0 ? values : nullptr, buffers);
}

constexpr std::size_t most_on_stack = 32;

Result<> launch_from_stack(Lease<Kernel>& kernel, bool is_green,
                           const cuhitch_launch_config& config, const cuhitch_argument* arguments) {
  // NOLINTBEGIN(*-member-init)
  std::array<ArgumentRoom, most_on_stack> rooms;
  std::array<void*, most_on_stack> values;
  // NOLINTEND(*-member-init)
  return convert_and_queue(kernel, is_green, config, arguments, rooms.data(), values.data());
}

bool takes_count(const Kernel& kernel, std::uint64_t count) {
  return kernel.signature && count == kernel.shortcuts.size();
}

bool are_usual(const cuhitch_argument* arguments, std::size_t count) {
  if (count == 0) return true;
  if (count > most_on_stack || arguments == nullptr) [[unlikely]]
    return false;
  const std::uint32_t size = struct_size_of(arguments);
  if (!is_known_size<cuhitch_argument>(size)) [[unlikely]]
    return false;
  for (std::size_t index = 1; index < count; ++index) {
    if (struct_size_of(item_of(arguments, index)) != size) [[unlikely]]
      return false;
  }
  return true;
}

[[gnu::noinline]] Result<> launch_any(cuhitch_kernel handle,
                                      const cuhitch_launch_config* given_config,
                                      const cuhitch_argument* given, std::uint64_t count) {
  HITCH_LET(kernel, lease<Kernel>(handle));
  if (!takes_count(*kernel, count)) return wrong_count(*kernel, count);
  HITCH_LET(config, read_struct(given_config, "config"));
  HITCH_LET(scope, kernel->enter());
  if (are_usual(given, count)) return launch_from_stack(kernel, scope.is_green(), config, given);
  HITCH_TRY(require(given, "arguments"));
  HITCH_LET(arguments, read_arguments(*kernel, given));
  std::vector<ArgumentRoom> rooms(count);
  std::vector<void*> values(count);
  return convert_and_queue(kernel, scope.is_green(), config, arguments.data(), rooms.data(),
                           values.data());
}

}  // namespace

[[gnu::hot, gnu::flatten]] Result<> launch(cuhitch_kernel handle,
                                           const cuhitch_launch_config* config,
                                           const cuhitch_argument* arguments, std::uint64_t count) {
  if (Lease<Kernel> kernel(handle); kernel && takes_count(*kernel, count) && config != nullptr &&
                                    is_known_size<cuhitch_launch_config>(struct_size_of(config)) &&
                                    are_usual(arguments, count)) [[likely]] {
    if (const auto hold = device::ContextHold::take_if_current(kernel->context())) [[likely]] {
      cuhitch_launch_config room;  // NOLINT(*-member-init)
      return launch_from_stack(kernel, false, widened(config, room), arguments);
    }
  }
  return launch_any(handle, config, arguments, count);
}

[[gnu::flatten]] Result<> launch_unchecked(cuhitch_kernel handle,
                                           const cuhitch_launch_config* given_config,
                                           void* const* values) {
  HITCH_LET(kernel, lease<Kernel>(handle));
  if (!kernel->shortcuts.empty()) HITCH_TRY(require(values, "values"));
  HITCH_LET(config, read_struct(given_config, "config"));
  HITCH_LET(scope, kernel->enter());
  HeldBuffers none(nullptr);
  return queue(kernel, scope.is_green(), config, const_cast<void**>(values), none);
}

}  // namespace hitch
