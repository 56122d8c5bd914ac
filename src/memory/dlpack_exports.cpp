// A buffer as a DLPack tensor. Its deleter may run on any thread, with an exception in flight, or
// after a binding's interpreter has gone, so it has to be here.
#include <cuhitch/buffer.h>

#include <vector>

#include "api/elements.hpp"
#include "memory/buffer.hpp"
#include "memory/memory.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

namespace hitch::device {
namespace {

// These three are laid out as in DLPack 1.0.
struct DlTensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device;
  std::int32_t rank;
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct DlUnversioned {
  DlTensor tensor;
  void* context;
  void (*deleter)(DlUnversioned*);
};

struct DlVersioned {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(DlVersioned*);
  std::uint64_t flags;
  DlTensor tensor;
};

struct DlExport {
  DlUnversioned unversioned{};
  DlVersioned versioned{};
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  cuhitch_buffer loan = 0;
};

template <class Managed>
void end_export(Managed* managed) {
  const std::unique_ptr<DlExport> made(static_cast<DlExport*>(managed->context));
  guard_release([&] { return handles::drop(made->loan); });
}

using IsCapsule = int (*)(void*, const char*);
using CapsulePointer = void* (*)(void*, const char*);
constinit std::atomic<IsCapsule> is_capsule{nullptr};
constinit std::atomic<CapsulePointer> capsule_pointer{nullptr};

template <class Managed>
void end_if_named(void* capsule, const char* name) {
  if (is_capsule.load()(capsule, name) == 0) return;
  end_export(static_cast<Managed*>(capsule_pointer.load()(capsule, name)));
}

// A consumer renames the capsule, and calls the deleter itself.
void destroy_capsule(void* capsule) {
  end_if_named<DlUnversioned>(capsule, "dltensor");
  end_if_named<DlVersioned>(capsule, "dltensor_versioned");
}

// In C order.
Result<std::vector<std::int64_t>> strides_of(const std::vector<std::int64_t>& shape,
                                             std::uint64_t element_size, std::uint64_t size) {
  std::vector<std::int64_t> strides(shape.size());
  const bool is_empty = std::ranges::count(shape, 0) != 0;
  std::uint64_t count = 1;
  bool fits = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto extent = static_cast<std::uint64_t>(shape[axis]);
    strides[axis] = static_cast<std::int64_t>(count);
    fits = fits && shape[axis] >= 0 && (is_empty || extent <= size / count);
    if (fits) count *= extent;
  }
  if (fits && size % element_size == 0 && count == size / element_size) return strides;
  return fail(CUHITCH_ERROR_OUT_OF_RANGE, "the shape does not cover the buffer's ", size, " bytes");
}

Result<> export_buffer(cuhitch_buffer buffer, std::int32_t element_type,
                       std::span<const std::int64_t> shape, std::uint32_t flags, void** tensor) {
  const ElementRow* element = find_element(element_type);
  if (element == nullptr || element->size == 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, "DLPack has no element type ", element_type);
  }
  HITCH_LET(use, lease_buffer(buffer));
  const Extent& extent = use.extent();
  const bool is_for_cpu = (flags & CUHITCH_DLPACK_CPU) != 0;
  const bool is_read_only = (flags & CUHITCH_DLPACK_READ_ONLY) != 0;
  const bool is_versioned = (flags & CUHITCH_DLPACK_UNVERSIONED) == 0;
  if ((is_for_cpu && extent.kind == CUHITCH_MEMORY_DEVICE) || (is_read_only && !is_versioned)) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                "device memory is not the CPU's, and only a versioned tensor can be read-only");
  }
  auto made = std::make_unique<DlExport>();
  made->shape.assign(shape.begin(), shape.end());
  HITCH_LET(strides, strides_of(made->shape, element->size, extent.size));
  made->strides = std::move(strides);
  // By CUHITCH_MEMORY_ kind.
  constexpr std::array<std::int32_t, 4> device_types{1, 2, 13, 3};
  const std::int32_t kind = is_for_cpu ? CUHITCH_MEMORY_HOST : extent.kind;
  const bool has_device = kind == CUHITCH_MEMORY_DEVICE || kind == CUHITCH_MEMORY_MANAGED;
  const DlTensor described{
      extent.host_address != nullptr ? extent.host_address : pointer_to(extent.device_address),
      device_types[static_cast<std::size_t>(kind)],
      has_device ? use.buffer->context().device : 0,
      static_cast<std::int32_t>(shape.size()),
      element->dlpack_code,
      static_cast<std::uint8_t>(element->size * 8),
      1,
      made->shape.data(),
      made->strides.data(),
      0};
  made->unversioned = {described, made.get(), end_export};
  made->versioned = {1, 0, made.get(), end_export, is_read_only ? 1U : 0U, described};
  HITCH_TRY(lend_buffer(buffer, &made->loan));
  DlExport* kept = made.release();
  *tensor = is_versioned ? static_cast<void*>(&kept->versioned) : &kept->unversioned;
  return {};
}

}  // namespace
}  // namespace hitch::device

cuhitch_status cuhitch_buffer_export_dlpack(cuhitch_buffer buffer, int32_t element_type,
                                            const int64_t* shape, uint32_t rank, uint32_t flags,
                                            void** tensor) {
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(tensor, "tensor"));
    if (rank != 0) HITCH_TRY(hitch::require(shape, "shape"));
    HITCH_TRY(hitch::require_known_flags(
        flags, CUHITCH_DLPACK_READ_ONLY | CUHITCH_DLPACK_UNVERSIONED | CUHITCH_DLPACK_CPU));
    return hitch::device::export_buffer(buffer, element_type, {shape, rank}, flags, tensor);
  });
}

cuhitch_status cuhitch_dlpack_get_capsule_destructor(void* is_valid, void* get_pointer,
                                                     void** destructor) {
  namespace device = hitch::device;
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(destructor, "destructor"));
    HITCH_TRY(hitch::require(is_valid, "is_valid"));
    HITCH_TRY(hitch::require(get_pointer, "get_pointer"));
    device::is_capsule = reinterpret_cast<device::IsCapsule>(is_valid);
    device::capsule_pointer = reinterpret_cast<device::CapsulePointer>(get_pointer);
    *destructor = reinterpret_cast<void*>(device::destroy_capsule);
    return {};
  });
}
