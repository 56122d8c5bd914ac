#include "kernel/arguments.hpp"

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "kernel/view_argument.hpp"
#include "memory/memory.hpp"
#include "platform/process.hpp"
#include "status/arguments.hpp"

namespace hitch {
namespace {

Failure out_of_reach(const Kernel& kernel, std::size_t index, const char* what,
                     std::int32_t there) {
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject(kernel, index), ": the ", what,
              " is on device ", there, ", which device ", kernel.context().device,
              " cannot reach; copy it, or allow peer access (to a pool with cuMemPoolSetAccess)");
}

// For memory that the driver does not know.
Result<> require_pageable_access(const Kernel& kernel, std::size_t index) {
  const auto can =
      device::device_attribute(kernel.context().device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  if (can && *can != 0) return {};
  return fail(CUHITCH_ERROR_WRONG_TYPE, subject(kernel, index),
              " points to host memory, which the device cannot reach; copy it into a buffer, or "
              "pin it");
}

Result<> check_any(const Kernel& kernel, std::size_t index, const cuhitch_array* array,
                   std::uint32_t allowed) {
  const std::string name = subject(kernel, index);
  HITCH_LET(read, read_struct(array, name.c_str()));
  HITCH_TRY(require_known_flags(read.flags, allowed | CUHITCH_ARRAY_STRIDED));
  if ((read.flags & ~allowed) != 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, name,
                " must be contiguous, in C order; pass a contiguous copy, or its strides to a "
                "launch that is strided (in Python, strided=True)");
  }
  return check_array((*kernel.signature)[index].pointee, read.element_type,
                     (read.flags & CUHITCH_ARRAY_READ_ONLY) != 0, name);
}

bool is_number(const cuhitch_argument& argument) {
  return argument.kind >= CUHITCH_ARGUMENT_SIGNED && argument.kind <= CUHITCH_ARGUMENT_FLOAT;
}

bool tells_its_size(const cuhitch_argument& argument) {
  return argument.kind == CUHITCH_ARGUMENT_ARRAY || argument.kind == CUHITCH_ARGUMENT_BUFFER ||
         (argument.kind == CUHITCH_ARGUMENT_POINTER && argument.value.as_pointer == nullptr);
}

}  // namespace

std::size_t rooms_for(const Signature& signature) {
  std::size_t end = 0;
  for (const Parameter& parameter : signature) {
    if (is_view(parameter)) end = std::max<std::size_t>(end, parameter.offset + parameter.size);
  }
  return signature.size() + ((end + sizeof(ArgumentRoom) - 1) / sizeof(ArgumentRoom));
}

std::string subject(const Kernel& kernel, std::size_t index) {
  return concat("argument ", index + 1, " of ", kernel.name, describe(*kernel.signature));
}

Failure Arguments::misaligned(std::size_t index, std::uint64_t address) const {
  const Parameter& parameter = (*kernel_.signature)[index];
  const bool is_typed = parameter.pointee.element_type != CUHITCH_ELEMENT_UNKNOWN;
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, subject(kernel_, index), " is at the address ",
              TextPart::hex(address), ", which is misaligned: a pointer to ",
              is_typed ? describe(parameter.pointee) : "the parameter's elements",
              " needs a multiple of ", alignment_of(parameter),
              "; pass a copy, or a part that begins at such a place");
}

Result<> Arguments::hold_any(std::size_t index, cuhitch_buffer handle, device::BufferUse& use) {
  Result<device::BufferUse> found = device::use_buffer(kernel_.context(), handle);
  if (!found) {
    return fail(found.failure().status(), subject(kernel_, index), ": ", found.failure().message());
  }
  use = std::move(*found);
  use.note_queued(kernel_.context());
  has_empty_array_ = has_empty_array_ || use.extent().size == 0;
  if (use.extent().size == 0) return {};
  if (use.extent().device_address == 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, subject(kernel_, index),
                ": the device cannot reach this buffer; pin it with CUHITCH_PINNED_MAPPED");
  }
  const std::int32_t there = use.buffer->context().device;
  if (there == kernel_.context().device) return {};
  homes.add({nullptr, there, false});
  if (use.extent().kind != CUHITCH_MEMORY_DEVICE) return {};
  HITCH_LET(is_reachable, use.owner()->is_reachable_from(kernel_.context().device));
  return is_reachable ? Result<>() : out_of_reach(kernel_, index, "buffer", there);
}

Result<> Arguments::admit_any(std::size_t index, const cuhitch_array* array,
                              std::uint32_t allowed) {
  if (!is_usual(index, array, allowed)) HITCH_TRY(check_any(kernel_, index, array, allowed));
  if ((array->flags & CUHITCH_ARRAY_WRAPPED) != 0) homes.add_address();
  return {};
}

Result<> Arguments::locate(std::size_t index, const cuhitch_array& array, std::uint64_t& bits,
                           std::int32_t& device) {
  const std::int32_t here = kernel_.context().device;
  if (array.size == 0) {
    has_empty_array_ = true;
    bits = 0;
    if (device < 0) device = here;
    return {};
  }
  HITCH_LET(facts, device::describe_address(bits));
  if (facts.info.kind == CUHITCH_MEMORY_HOST && !platform::is_readable(array.address)) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject(kernel_, index),
                " has elements but no memory of its own, as a fake, distributed or wrapping "
                "tensor has; pass the tensor that holds the data, such as its to_local()");
  }
  if (!kernel_.shortcuts[index].is_aligned(bits)) return misaligned(index, bits);
  if (device < 0) device = facts.info.kind == CUHITCH_MEMORY_DEVICE ? facts.info.device : here;
  if (facts.info.kind == CUHITCH_MEMORY_HOST) return require_pageable_access(kernel_, index);
  if (facts.info.device_address == nullptr) return out_of_reach(kernel_, index, "array", device);
  bits = device::address_of(facts.info.device_address);
  return {};
}

// An address that the driver does not know may be the end of a range, or from the device's heap. So
// only one that the host can read is taken for the host's.
Result<> Arguments::check_address(std::size_t index, std::uint64_t address) const {
  std::atomic<std::uint64_t>& last = kernel_.last_addresses[index];
  if (address == last.load(std::memory_order_relaxed)) return {};
  if (!kernel_.shortcuts[index].is_aligned(address)) return misaligned(index, address);
  const auto type_at = [](CUdeviceptr place) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void* out = &type;
    const CUresult code = HITCH_RAW(cuPointerGetAttributes, 1, &attribute, &out, place);
    return code == CUDA_SUCCESS ? type : unsigned{CU_MEMORYTYPE_UNIFIED};
  };
  const unsigned type = type_at(address);
  if (type == 0 && type_at(address - 1) == 0 &&
      platform::is_readable(device::pointer_to(address))) {
    HITCH_TRY(require_pageable_access(kernel_, index));
  }
  // The host's memory may be unpinned before the next launch.
  if (type == CU_MEMORYTYPE_DEVICE) last.store(address, std::memory_order_relaxed);
  return {};
}

Result<> Arguments::add_view(std::size_t index, const cuhitch_argument& argument, void*& value) {
  const Parameter& parameter = (*kernel_.signature)[index];
  if (parameter.view.layout == CUHITCH_LAYOUT_UNKNOWN) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject(kernel_, index),
                " cannot be an array, since the compiler did not tell how it laid out the ",
                describe(parameter),
                "; compile the kernel with cuhitch, list it among the names if it is a template, "
                "is overloaded or has -dlto, and use the default accessor with layout_right, "
                "layout_left or layout_stride");
  }
  cuhitch_array array{};
  std::uint64_t& address = rooms_[index].bits;
  if (argument.kind == CUHITCH_ARGUMENT_ARRAY) {
    auto* given = static_cast<cuhitch_array*>(const_cast<void*>(argument.value.as_pointer));
    HITCH_TRY(add_array(index, given, CUHITCH_ARRAY_STRIDED, address));
    array = *given;
  } else if (argument.kind == CUHITCH_ARGUMENT_BUFFER) {
    HITCH_TRY(add_buffer(index, argument.value.as_buffer, address));
    array.buffer = argument.value.as_buffer;
  }
  if (array.buffer != 0) array.size = buffer(buffer_count_ - 1)->extent().size;
  auto* bytes = reinterpret_cast<std::byte*>(rooms_ + kernel_.shortcuts.size()) + parameter.offset;
  value = bytes;
  const Result<> written = argument.kind == CUHITCH_ARGUMENT_POINTER
                               ? write_empty_view(parameter, bytes)
                               : write_view(parameter, array, address, bytes);
  if (written) return {};
  return fail(written.failure().status(), subject(kernel_, index), written.failure().message());
}

Result<> Arguments::add_any(std::size_t index, const cuhitch_argument& argument,
                            std::uint64_t& bits, void*& value) {
  const Parameter& parameter = (*kernel_.signature)[index];
  if (is_view(parameter) && tells_its_size(argument)) return add_view(index, argument, value);
  if (parameter.kind == CUHITCH_PARAMETER_UNKNOWN && is_number(argument) &&
      (config_.flags & CUHITCH_CONFIG_BARE_NUMBERS) != 0) {
    return fail(CUHITCH_ERROR_WRONG_TYPE, subject(kernel_, index),
                " is a bare number, but the image does not tell whether the parameter is a float "
                "or an integer; pass a typed scalar, or give kernel() the signature");
  }
  const Conversion converted = convert(parameter, argument);
  bits = converted.bits;
  if (converted.verdict == Verdict::in_place) {
    value = const_cast<void*>(argument.value.as_pointer);
  } else if (converted.verdict != Verdict::converted) {
    return explain_refusal(converted.verdict, parameter, argument, subject(kernel_, index));
  }
  const bool is_address =
      parameter.kind == CUHITCH_PARAMETER_POINTER || argument.kind == CUHITCH_ARGUMENT_POINTER;
  if (is_address && bits != 0) HITCH_TRY(check_address(index, bits));
  const bool is_null = converted.verdict == Verdict::converted && bits == 0;
  if (may_hold_address(parameter) && !is_null) homes.add_address();
  return {};
}

// A graph of cuhitch's keeps every array. A framework answers for its own in its own graph.
void Arguments::gather(device::Kept& kept, device::Span span, CUstream stream,
                       bool is_named) const {
  const bool is_recorded = span != device::Span::until_done;
  if (is_recorded) kept.add(kernel_.module.share());
  for (std::size_t index = 0; index < buffer_count_; ++index) buffer(index)->gather(kept, span);
  for (std::size_t index = 0; index < owned_count_; ++index) {
    cuhitch_array& array = *rooms_[index].owned;
    if (span != device::Span::own_graph && !is_off_home(array, stream, is_named || is_recorded)) {
      continue;
    }
    kept.tokens.push_back(device::make_token(config_.keeper, array.owner,
                                             device::address_of(array.address), array.size));
    array.is_kept = 1;
  }
}

}  // namespace hitch
