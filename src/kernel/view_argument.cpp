#include "kernel/view_argument.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "api/elements.hpp"

namespace hitch {
namespace {

// Counts stop here, which is more than any index type holds.
constexpr std::uint64_t too_many = std::uint64_t{1} << 63U;

std::uint64_t times(std::uint64_t one, std::uint64_t other) {
  const bool may_overflow = (one | other) > INT32_MAX && other != 0;
  return may_overflow && one > too_many / other ? too_many : one * other;
}

// An array's items. A stride counts items, and means nothing where the extent is below 2.
struct Shape {  // NOLINT(*-member-init)
  struct Axis {
    std::uint64_t extent;
    std::int64_t stride;
  };

  [[nodiscard]] std::span<const Axis> axes() const { return {room.data(), rank}; }

  [[nodiscard]] std::uint64_t count() const {
    std::uint64_t product = 1;
    for (const Axis& axis : axes()) product = times(product, axis.extent);
    return product;
  }

  // From the first item to the end of the last.
  [[nodiscard]] std::uint64_t reach() const {
    std::uint64_t last = 0;
    for (const auto& [extent, stride] : axes()) {
      if (extent == 0) return 0;
      last = std::min(last + times(extent - 1, static_cast<std::uint64_t>(stride)), too_many - 1);
    }
    return last + 1;
  }

  [[nodiscard]] bool has_layout(std::int32_t layout) const {
    std::uint64_t step = 1;
    for (std::size_t index = 0; index < rank; ++index) {
      const auto& [extent, stride] = room[layout == CUHITCH_LAYOUT_LEFT ? index : rank - 1 - index];
      if (extent > 1 && std::cmp_not_equal(stride, step)) return count() == 0;
      step = times(step, extent);
    }
    return true;
  }

  // Whether each stride steps over all that the smaller ones reach, as in any slice or permutation
  // of a contiguous array. No two items are then one. The reach must be below too_many.
  [[nodiscard]] bool has_nested_axes() const {
    for (const Axis& outer : axes()) {
      std::uint64_t last = 0;
      for (const Axis& inner : axes()) {
        if (&inner == &outer || inner.stride > outer.stride) continue;
        last += (inner.extent - 1) * static_cast<std::uint64_t>(inner.stride);
      }
      if (outer.extent > 1 && std::cmp_less_equal(outer.stride, last)) return count() == 0;
    }
    return true;
  }

  template <class Number>
  [[nodiscard, gnu::cold]] std::string text(Number Axis::* member) const {
    std::string list;
    for (const Axis& axis : axes()) list += concat(list.empty() ? "" : ", ", axis.*member);
    return concat("(", list, ")");
  }

  std::size_t rank;
  std::uint64_t item_size;
  std::array<Axis, View::greatest_rank> room;
};

template <class... Parts>
[[gnu::cold]] Failure refuse(cuhitch_status status, const Shape& shape, const Parts&... parts) {
  return fail(status, " has the shape ", shape.text(&Shape::Axis::extent), parts...);
}

[[gnu::cold]] Failure not_contiguous(const Parameter& parameter) {
  const bool is_left = parameter.view.layout == CUHITCH_LAYOUT_LEFT;
  return fail(CUHITCH_ERROR_INVALID_ARGUMENT, " must be contiguous, in ",
              is_left ? "Fortran's order, since the parameter has layout_left" : "C order",
              "; pass such a copy, or declare an mdspan with layout_stride");
}

Result<> read_axes(const Parameter& parameter, const cuhitch_array& array, Shape& shape) {
  if (array.rank > shape.room.size() || array.shape == nullptr ||
      *std::min_element(array.shape, array.shape + array.rank) < 0) {
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT, " has the rank ", array.rank,
                ", and needs a shape of as many extents, none negative and at most ",
                shape.room.size());
  }
  shape.rank = array.rank;
  const std::span extents(array.shape, array.rank);
  const bool has_strides = array.strides != nullptr && std::ranges::count(extents, 0) == 0;
  std::uint64_t count = 1;
  for (std::size_t index = shape.rank; index-- > 0; count = times(count, extents[index])) {
    const bool is_given = has_strides && extents[index] > 1;
    shape.room[index] = {static_cast<std::uint64_t>(extents[index]),
                         is_given ? array.strides[index] : static_cast<std::int64_t>(count)};
    if (!is_given || array.strides[index] >= 0) continue;
    if (parameter.view.layout != CUHITCH_LAYOUT_STRIDE) return not_contiguous(parameter);
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                " has a negative stride, which no mdspan can have; pass a copy");
  }
  return {};
}

// The items of an array that has no element type share its bytes.
Result<> measure_items(const View& view, const cuhitch_array& array, Shape& shape) {
  const std::uint64_t count = shape.count();
  const bool is_typed = shape.item_size != 0;
  if (!is_typed) shape.item_size = count != 0 ? array.size / count : view.element_size;
  const std::uint64_t needed = times(array.buffer != 0 ? shape.reach() : count, shape.item_size);
  if (needed > array.size || (!is_typed && needed != array.size) || shape.item_size == 0) {
    return refuse(CUHITCH_ERROR_OUT_OF_RANGE, shape, " and the strides ",
                  shape.text(&Shape::Axis::stride), ", which do not fit its ", array.size,
                  " bytes");
  }
  // Bytes may be anything, but a record is one element.
  const std::uint64_t wanted = view.element_size;
  if (is_typed || shape.item_size == 1 || wanted == 1 || shape.item_size == wanted) return {};
  return fail(CUHITCH_ERROR_WRONG_TYPE, " has elements of ", shape.item_size,
              " bytes, but those of the parameter have ", wanted,
              "; match their type, and a struct's padding too");
}

Result<> read_shape(const Parameter& parameter, const cuhitch_array& array, Shape& shape) {
  if ((array.flags & CUHITCH_ARRAY_STRIDED) != 0 && (array.rank == 0 || array.strides == nullptr)) {
    if (parameter.view.layout == CUHITCH_LAYOUT_RIGHT) return not_contiguous(parameter);
    return fail(CUHITCH_ERROR_INVALID_ARGUMENT,
                " is not contiguous, and has no strides in whole elements; pass a copy");
  }
  shape.item_size = find_element(array.element_type)->size;
  if (array.rank != 0) {
    HITCH_TRY(read_axes(parameter, array, shape));
    return measure_items(parameter.view, array, shape);
  }
  if (shape.item_size == 0 || array.size % shape.item_size != 0) shape.item_size = 1;
  shape.rank = 1;
  shape.room[0] = {array.size / shape.item_size, 1};
  return {};
}

// Makes the items the parameter's elements along the last axis, as a view of another type does.
// That axis goes if it holds just one of them and is one too many, as (4, 3) has four float3.
Result<> regroup(const View& view, Shape& shape) {
  const std::uint64_t size = view.element_size;
  const std::uint64_t item_size = shape.item_size;
  Shape::Axis& last = shape.room[shape.rank - 1];
  const std::span others(shape.room.data(), shape.rank - 1);
  const auto is_whole = [&](const Shape::Axis& axis) {
    return axis.extent < 2 || times(axis.stride, item_size) % size == 0;
  };
  if (last.stride != 1 || times(last.extent, item_size) % size != 0 ||
      !std::ranges::all_of(others, is_whole)) {
    return refuse(CUHITCH_ERROR_WRONG_TYPE, shape, " of ", item_size,
                  "-byte elements, which does not divide into the parameter's of ", size,
                  " bytes; pass an array whose last axis is contiguous and holds whole ones");
  }
  last.extent = times(last.extent, item_size) / size;
  for (Shape::Axis& axis : others) {
    axis.stride = static_cast<std::int64_t>(times(axis.stride, item_size) / size);
  }
  if (last.extent == 1 && others.size() == view.axes.size()) --shape.rank;
  return {};
}

Result<> check_shape(const Parameter& parameter, const Shape& shape) {
  const View& view = parameter.view;
  if (shape.rank != view.axes.size()) {
    return refuse(CUHITCH_ERROR_WRONG_TYPE, shape, ", but the parameter has the rank ",
                  view.axes.size(), "; view the array with that many extents");
  }
  std::uint64_t most = std::max(shape.count(), shape.reach());
  for (std::size_t index = 0; index < shape.rank; ++index) {
    const std::uint64_t extent = shape.room[index].extent;
    const std::uint64_t fixed = view.axes[index].extent;
    if (fixed != View::dynamic && fixed != extent) {
      return refuse(CUHITCH_ERROR_WRONG_TYPE, shape, ", but the parameter's extent ", index,
                    " is fixed at ", fixed, "; pass an array of that extent, or make it dynamic");
    }
    most = std::max(most, extent);
  }
  if (view.layout != CUHITCH_LAYOUT_STRIDE && !shape.has_layout(view.layout)) {
    return not_contiguous(parameter);
  }
  if (most > view.greatest_index) {
    return refuse(CUHITCH_ERROR_OUT_OF_RANGE, shape, " and spans ", most,
                  " elements, but the parameter's index type holds at most ", view.greatest_index,
                  "; declare a wider one, or pass the array in parts");
  }
  if (view.layout == CUHITCH_LAYOUT_STRIDE &&
      parameter.pointee.access != CUHITCH_ACCESS_READ_ONLY && !shape.has_nested_axes()) {
    return refuse(CUHITCH_ERROR_INVALID_ARGUMENT, shape, " and the strides ",
                  shape.text(&Shape::Axis::stride),
                  ", so its axes overlap in memory, as in a broadcast or sliding windows; make the "
                  "parameter's elements const if the kernel only reads them, or pass a copy");
  }
  return {};
}

// What is neither an extent nor a stride is the address or padding, and both get the address.
void write_bytes_of_view(const Parameter& parameter, const Shape& shape, std::uint64_t address,
                         std::byte* bytes) {
  const View& view = parameter.view;
  for (std::size_t at = 0; at < parameter.size; at += sizeof address) {
    std::memcpy(bytes + at, &address, sizeof address);
  }
  const bool is_empty = shape.count() == 0;
  for (std::size_t index = 0; index < shape.rank; ++index) {
    const View::Axis& axis = view.axes[index];
    const std::uint64_t extent = shape.room[index].extent;
    const std::int64_t stride = is_empty ? 1 : shape.room[index].stride;
    if (axis.extent == View::dynamic)
      std::memcpy(bytes + axis.extent_place, &extent, view.index_size);
    if (view.layout == CUHITCH_LAYOUT_STRIDE) {
      std::memcpy(bytes + axis.stride_place, &stride, view.index_size);
    }
  }
}

}  // namespace

Result<> write_view(const Parameter& parameter, const cuhitch_array& array, std::uint64_t address,
                    std::byte* bytes) {
  const View& view = parameter.view;
  Shape shape;
  HITCH_TRY(read_shape(parameter, array, shape));
  if (parameter.kind == CUHITCH_PARAMETER_SPAN) {
    if (!shape.has_layout(CUHITCH_LAYOUT_RIGHT)) return not_contiguous(parameter);
    shape.room[0] = {shape.count(), 1};
    shape.rank = 1;
  }
  if (shape.item_size != view.element_size) HITCH_TRY(regroup(view, shape));
  if (array.rank == 0 && view.axes.empty() && shape.count() == 1) shape.rank = 0;
  HITCH_TRY(check_shape(parameter, shape));
  write_bytes_of_view(parameter, shape, address, bytes);
  return {};
}

Result<> write_empty_view(const Parameter& parameter, std::byte* bytes) {
  Shape shape;
  shape.rank = 0;
  for (const View::Axis& axis : parameter.view.axes) {
    shape.room[shape.rank++] = {axis.extent == View::dynamic ? 0 : axis.extent, 1};
  }
  if (shape.count() != 0) {
    return fail(CUHITCH_ERROR_WRONG_TYPE,
                " is null, but the parameter has no dynamic extent and so is never empty; pass an "
                "array");
  }
  write_bytes_of_view(parameter, shape, 0, bytes);
  return {};
}

}  // namespace hitch
