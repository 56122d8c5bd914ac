// What a piece of device code holds, as far as its own bytes tell.
#pragma once

#include <cuhitch/kernel.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hitch {

// What a pointer points to, or a span or an mdspan holds. Only a mangled name tells.
struct Pointee {
  std::int32_t element_type = CUHITCH_ELEMENT_UNKNOWN;
  // 4 for a float4.
  std::uint32_t lanes = 1;
  std::int32_t access = CUHITCH_ACCESS_UNKNOWN;

  bool operator==(const Pointee&) const = default;
};

// A span or an mdspan as its compiler laid it out. A place is an offset into its bytes.
struct View {
  static constexpr std::uint64_t dynamic = UINT64_MAX;
  static constexpr std::size_t greatest_rank = 64;

  struct Axis {
    std::uint64_t extent = dynamic;
    // Only a dynamic extent has a place, and only a stride of CUHITCH_LAYOUT_STRIDE.
    std::uint64_t extent_place = 0;
    std::uint64_t stride_place = 0;

    bool operator==(const Axis&) const = default;
  };

  std::int32_t layout = CUHITCH_LAYOUT_UNKNOWN;
  std::uint64_t element_size = 0;
  std::uint64_t element_alignment = 0;
  std::uint64_t index_size = 0;
  std::uint64_t greatest_index = 0;
  std::vector<Axis> axes{};

  bool operator==(const View&) const = default;
};

struct Parameter {
  std::int32_t kind = CUHITCH_PARAMETER_UNKNOWN;
  std::uint32_t size = 0;
  std::uint32_t offset = 0;
  Pointee pointee{};
  View view{};

  bool operator==(const Parameter&) const = default;
};

inline bool is_view(const Parameter& parameter) {
  return parameter.kind == CUHITCH_PARAMETER_SPAN || parameter.kind == CUHITCH_PARAMETER_MDSPAN;
}

using Signature = std::vector<Parameter>;

// Twice what any GPU takes. An image that claims more is not believed.
inline constexpr std::uint32_t max_parameter_bytes = 65536;

struct KernelEntry {
  std::string symbol;
  std::optional<Signature> signature;
};

struct LoweredName {
  std::string expression;
  std::string symbol;

  bool operator==(const LoweredName&) const = default;
};

// The C++ parameter types of a kernel whose symbol does not tell them, as with extern "C". PTX
// cannot tell an int from an unsigned, nor a pointer from a long.
struct KernelType {
  std::string symbol;
  // The mangled name of a function template whose one argument is the kernel's function type.
  std::string mangled;

  bool operator==(const KernelType&) const = default;
};

// The layouts of a kernel's spans and mdspans.
struct KernelViews {
  std::string symbol;
  // As views.hpp writes them.
  std::string numbers;

  bool operator==(const KernelViews&) const = default;
};

// Launches from device code and the runtime's calls there. The driver has those on graphs itself.
inline bool is_of_device_runtime(std::string_view function) {
  return function.starts_with("__cudaCDP") ||
         (function.starts_with("cuda") && !function.starts_with("cudaGraph") &&
          function != "cudaGetCurrentGraphExec");
}

struct Contents {
  // From PTX, which tells floats from integers.
  std::vector<KernelEntry> source_kernels;
  // From cubins, which tell sizes and the true offsets.
  std::vector<KernelEntry> binary_kernels;
  // From the notes in cuhitch's own images.
  std::vector<LoweredName> names;
  std::vector<KernelType> kernel_types;
  std::vector<KernelViews> views;
  std::vector<std::string> globals;
  // What relocatable cubins refer to, and neither they nor the driver define.
  std::vector<std::string> unresolved;
  // It refers to the device runtime, as a kernel does that launches another.
  bool needs_device_runtime = false;
  // True if a part could not be read, such as a compressed one.
  bool is_partial = false;
};

}  // namespace hitch
