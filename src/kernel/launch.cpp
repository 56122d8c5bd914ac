// The one launch. It checks the arguments (arguments.hpp), chooses the stream and orders the launch
// (homes.hpp), queues it, and tells lifetime what it uses. A refusal launches nothing.
//
// The driver's launch runs enough code to empty the processor's first cache, so what a launch costs
// here goes by the size of the code that it touches. The usual case is flattened into one short
// function, and all else is kept out of it with noinline.
#include "kernel/launch.hpp"

#include <array>
#include <vector>

#include "dispatch/calls.hpp"
#include "kernel/arguments.hpp"
#include "kernel/launch_attributes.hpp"
#include "status/arguments.hpp"
#include "status/codes.hpp"

namespace hitch {
namespace {

constexpr std::uint32_t config_flags = CUHITCH_CONFIG_NATIVE_STREAM | CUHITCH_CONFIG_STRIDED |
                                       CUHITCH_CONFIG_BARE_NUMBERS | CUHITCH_CONFIG_NO_WAIT;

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

// For structs of any size. The copies have the present one.
Result<std::vector<cuhitch_argument>> read_arguments(const Kernel& kernel,
                                                     const cuhitch_argument* given) {
  std::vector<cuhitch_argument> arguments(kernel.signature->size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    cuhitch_argument& argument = arguments[index];
    const Result<> read = read_struct_bytes(item_of(given, index), &argument,
                                            sizes_of<cuhitch_argument>, "the argument");
    if (!read) {
      return fail(read.failure().status(), subject(kernel, index), ": ", read.failure().message());
    }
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
  if (dispatch::is_fault(code)) {
    const Failure fault = dispatch::driver_failure("cuLaunchKernel", code);
    if (!kernel.is_synchronous) return fault;
    return fail(fault.status(), kernel.name,
                " has faulted: ", describe_status(fault.status()).message);
  }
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

[[gnu::cold, gnu::noinline]] Result<> refuse_shape(const Kernel& kernel,
                                                   const cuhitch_launch_config& config,
                                                   bool has_empty_array) {
  cuhitch_launch_config least = config;
  for (std::uint32_t& blocks : least.grid) blocks = std::max(blocks, 1U);
  if (has_empty_array && has_valid_shape(least, kernel.limits)) return {};
  return explain_shape(has_empty_array ? least : config, kernel.limits, kernel.name);
}

// For a kernel's first launch, in which the driver may load it, and for each that must not wait or
// that waits for its kernel.
[[gnu::noinline]] Result<> look_ahead(Kernel& kernel, const cuhitch_launch_config& config,
                                      const device::Queue& queue, bool is_plain) {
  if (config.flags > config_flags) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                "the config has unknown flags: ", TextPart::hex(config.flags));
  }
  const bool is_unusual = kernel.needs_a_look.load(std::memory_order_relaxed);
  if ((config.flags & CUHITCH_CONFIG_NO_WAIT) != 0 &&
      (is_unusual || !is_plain || !queue.has_room())) {
    return fail(CUHITCH_ERROR_WOULD_BLOCK, "the launch might have to wait");
  }
  if (is_unusual) kernel.needs_a_look = kernel.is_synchronous;
  // This fails after a fault, which is then not this kernel's.
  if (kernel.is_synchronous) HITCH_TRY(device::is_capturing(queue.native));
  return {};
}

Result<> enqueue(Kernel& kernel, const cuhitch_launch_config& config, CUstream stream,
                 void** values) {
  HITCH_TRY(kernel.allow_shared_memory(config.shared_memory));
  if (config.attribute_count != 0) [[unlikely]] {
    return launch_with_attributes(kernel, config, stream, values);
  }
  if (const CUresult code = launch_plainly(kernel, config, stream, values)) [[unlikely]] {
    return recover(kernel, config, stream, values, code);
  }
  return {};
}

// With the kernel's context current, or a green one of it, as for the next two.
Result<> queue(Kernel& kernel, bool is_green, const cuhitch_launch_config& config, void** values,
               const Arguments& arguments) {
  if (!has_valid_shape(config, kernel.limits)) [[unlikely]] {
    return refuse_shape(kernel, config, arguments.has_empty_array());
  }
  const device::Context& context = kernel.context();
  const bool is_native = (config.flags & CUHITCH_CONFIG_NATIVE_STREAM) != 0;
  const bool has_handle = config.stream != 0 && !is_native;
  const bool is_named = is_native || has_handle;
  const device::StreamUse named{has_handle ? Lease<device::Stream>(config.stream)
                                           : Lease<device::Stream>()};
  if (has_handle && (!named.stream || named.stream->context() != context)) [[unlikely]] {
    return device::explain_unusable_stream(config.stream, context);
  }
  CUstream native = is_native ? reinterpret_cast<CUstream>(config.stream) : nullptr;
  if (is_native) HITCH_TRY(device::require_native(native));
  if (!is_named) native = arguments.homes.choose();
  const device::Queue queue = device::is_legacy_stream(native)
                                  ? queue_of(context, is_green, named)
                                  : device::Queue{context, native, nullptr};
  const device::Work work = arguments.work(queue.native, is_named);
  const bool is_alone = arguments.homes.need_no_order(queue.native, is_named);
  if (config.flags >= CUHITCH_CONFIG_NO_WAIT || kernel.needs_a_look.load(std::memory_order_relaxed))
      [[unlikely]] {
    HITCH_TRY(look_ahead(kernel, config, queue, is_alone && work != device::Work::with_tokens));
  }
  if (!is_alone) [[unlikely]] {
    HITCH_TRY(arguments.homes.put_before(queue, named, is_named));
  }
  HITCH_TRY(enqueue(kernel, config, queue.native, values));
  use(queue, work, [&](device::Kept& kept, device::Span span) {
    arguments.gather(kept, span, queue.native, is_named);
  });
  if (!is_alone && !is_named) [[unlikely]] {
    arguments.homes.put_after(queue);
  }
  return {};
}

[[gnu::noinline]] Result<> add_frameworks(const cuhitch_launch_config& config, Homes& homes) {
  HITCH_TRY(require(static_cast<const void*>(config.framework_streams), "framework_streams"));
  const bool is_named = config.stream != 0 || (config.flags & CUHITCH_CONFIG_NATIVE_STREAM) != 0;
  homes.add_frameworks({config.framework_streams, config.framework_stream_count}, is_named);
  return {};
}

// The arguments and the values have an item for each parameter.
Result<> convert_and_queue(Lease<Kernel>& kernel, bool is_green,
                           const cuhitch_launch_config& config, const cuhitch_argument* given,
                           ArgumentRoom* rooms, void** values) {
  Arguments arguments(*kernel, config, rooms);
  const std::size_t count = kernel->shortcuts.size();
  for (std::size_t index = 0; index < count; ++index) {
    cuhitch_argument room;  // NOLINT(*-member-init)
    HITCH_TRY(arguments.add(index, widened(item_of(given, index), room), values[index]));
  }
  if (config.framework_stream_count != 0) [[unlikely]] {
    HITCH_TRY(add_frameworks(config, arguments.homes));
  }
  return queue(*kernel, is_green, config, count != 0 ? values : nullptr, arguments);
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

bool are_usual(const Kernel& kernel, const cuhitch_argument* arguments, std::size_t count) {
  if (count == 0) return true;
  if (kernel.room_count > most_on_stack || arguments == nullptr) [[unlikely]]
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
  if (are_usual(*kernel, given, count))
    return launch_from_stack(kernel, scope.is_green(), config, given);
  HITCH_TRY(require(given, "arguments"));
  HITCH_LET(arguments, read_arguments(*kernel, given));
  std::vector<ArgumentRoom> rooms(kernel->room_count);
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
                                    are_usual(*kernel, arguments, count)) [[likely]] {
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
  const Arguments none(*kernel, config, nullptr);
  return queue(*kernel, scope.is_green(), config, const_cast<void**>(values), none);
}

}  // namespace hitch
