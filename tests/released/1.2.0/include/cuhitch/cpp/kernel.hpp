#ifndef CUHITCH_CPP_KERNEL_HPP
#define CUHITCH_CPP_KERNEL_HPP
#include <cuhitch/kernel.h>
#include <cuhitch/cpp/device.hpp>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
namespace cuhitch {
struct Count {
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  Count(Integer count) : value(static_cast<std::uint32_t>(count)) {
    if (static_cast<std::uint64_t>(count) <= UINT32_MAX) return;
    const std::string message = "a launch's grid, block or shared memory has the size " +
                                std::to_string(count) + ", which is negative or too large";
    throw Error(CUHITCH_ERROR_OUT_OF_RANGE, message.c_str());
  }
  std::uint32_t value;
};
struct Dimensions {
  Dimensions() = default;
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  Dimensions(Integer along_x, Count along_y = 1, Count along_z = 1)
      : x(Count(along_x).value), y(along_y.value), z(along_z.value) {}
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};
struct LaunchConfig {
  Dimensions grid{};
  Dimensions block{};
  Count shared_memory = 0;
  StreamRef stream{};
  std::optional<Dimensions> cluster{};
  bool cooperative = false;
  bool dependent = false;
};
class Array {
 public:
  Array(const Buffer& buffer, std::int32_t element_type, std::vector<std::int64_t> shape,
        std::vector<std::int64_t> strides = {})
      : shape_(std::move(shape)), strides_(std::move(strides)) {
    if (!strides_.empty() && strides_.size() != shape_.size()) {
      throw Error(CUHITCH_ERROR_INVALID_ARGUMENT, "an array needs one stride for each extent");
    }
    flat_.struct_size = sizeof flat_;
    flat_.element_type = element_type;
    flat_.flags = strides_.empty() ? 0 : CUHITCH_ARRAY_STRIDED;
    flat_.buffer = buffer.handle();
    flat_.rank = shape_.size();
    flat_.shape = shape_.data();
    flat_.strides = strides_.empty() ? nullptr : strides_.data();
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;
  [[nodiscard]] const cuhitch_array& flat() const { return flat_; }
 private:
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
  cuhitch_array flat_{};
};
namespace detail {
template <class T>
cuhitch_argument to_argument(const T& value) {
  cuhitch_argument argument{};
  argument.struct_size = sizeof argument;
  if constexpr (std::is_enum_v<T>) {
    argument = to_argument(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) <= 8) {
    argument.kind = CUHITCH_ARGUMENT_SIGNED;
    argument.value.as_signed = value;  // NOLINT(bugprone-signed-char-misuse)
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    argument.kind = std::is_same_v<T, bool> ? CUHITCH_ARGUMENT_BOOL : CUHITCH_ARGUMENT_UNSIGNED;
    argument.value.as_unsigned = value;
  } else if constexpr (std::is_floating_point_v<T>) {
    static_assert(sizeof(T) <= sizeof(double), "a kernel cannot take a long double");
    argument.kind = CUHITCH_ARGUMENT_FLOAT;
    argument.value.as_float = static_cast<double>(value);
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    static_assert(!std::is_convertible_v<T, const Buffer*> || std::is_null_pointer_v<T>,
                  "pass the Buffer itself, not its address");
    argument.kind = CUHITCH_ARGUMENT_POINTER;
    argument.value.as_pointer = value;
  } else if constexpr (std::is_same_v<T, cuhitch_array>) {
    argument.kind = CUHITCH_ARGUMENT_ARRAY;
    argument.value.as_pointer = &value;
  } else if constexpr (std::is_same_v<T, Array>) {
    argument = to_argument(value.flat());
  } else if constexpr (std::is_same_v<T, Buffer>) {
    argument.kind = CUHITCH_ARGUMENT_BUFFER;
    argument.value.as_buffer = value.handle();
  } else {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                  "pass a number, a pointer, a Buffer or a trivially copyable struct");
    argument.kind = CUHITCH_ARGUMENT_BYTES;
    argument.value.as_pointer = &value;
    argument.size = sizeof value;
  }
  return argument;
}
}  // namespace detail
struct BlockSuggestion {
  std::uint32_t block_size = 0;
  std::uint32_t min_grid_size = 0;
};
class Kernel : public detail::Owner<Kernel, cuhitch_kernel_destroy> {
 public:
  template <class... Arguments>
  void launch(const LaunchConfig& config, const Arguments&... arguments) const {
    std::array<cuhitch_launch_attribute, 3> attributes;  // NOLINT(*-member-init)
    std::size_t count = 0;
    const auto add = [&](std::int32_t id, std::uint64_t x, std::uint64_t y, std::uint64_t z) {
      attributes[count++] = {sizeof(cuhitch_launch_attribute), id, {x, y, z}};
    };
    if (const auto& size = config.cluster) add(CUHITCH_LAUNCH_CLUSTER, size->x, size->y, size->z);
    if (config.cooperative) add(CUHITCH_LAUNCH_COOPERATIVE, 1, 0, 0);
    if (config.dependent) add(CUHITCH_LAUNCH_DEPENDENT, 1, 0, 0);
    const cuhitch_launch_config flat{sizeof flat,
                                     {config.grid.x, config.grid.y, config.grid.z},
                                     {config.block.x, config.block.y, config.block.z},
                                     config.shared_memory.value,
                                     config.stream.handle,
                                     count != 0 ? attributes.data() : nullptr,
                                     count,
                                     0,
                                     0,
                                     nullptr,
                                     0};
    const std::array<cuhitch_argument, sizeof...(Arguments)> list{
        detail::to_argument(arguments)...};
    check(cuhitch_kernel_launch(handle(), &flat, list.data(), list.size()));
  }
  [[nodiscard]] std::int32_t parameter_count() const {
    return detail::get<std::int32_t>(cuhitch_kernel_get_parameter_count, handle());
  }
  [[nodiscard]] cuhitch_parameter_info parameter(std::int32_t index) const {
    return detail::get<cuhitch_parameter_info>(cuhitch_kernel_get_parameter_info, handle(), index);
  }
  void check_array(std::int32_t index, std::int32_t element_type, bool read_only = false) const {
    check(cuhitch_kernel_check_array(handle(), index, element_type, read_only ? 1 : 0));
  }
  [[nodiscard]] std::int32_t attribute(std::int32_t attribute) const {
    return detail::get<std::int32_t>(cuhitch_kernel_get_attribute, handle(), attribute);
  }
  void set_attribute(std::int32_t attribute, std::int32_t value) const {
    check(cuhitch_kernel_set_attribute(handle(), attribute, value));
  }
  [[nodiscard]] BlockSuggestion suggest_block_size(Count shared_memory = 0) const {
    BlockSuggestion best;
    check(cuhitch_kernel_suggest_block_size(handle(), shared_memory.value, &best.block_size,
                                            &best.min_grid_size));
    return best;
  }
};
}  // namespace cuhitch
#endif
