#include "image/views.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "status/text.hpp"

namespace hitch {
namespace {

bool fits_parameter(const View& view, const Parameter& parameter) {
  const auto holds = [&](std::uint64_t place) {
    return place < parameter.size && view.index_size <= parameter.size - place;
  };
  const auto has_places = [&](const View::Axis& axis) {
    return holds(axis.extent_place) && holds(axis.stride_place);
  };
  const bool is_span = parameter.kind == CUHITCH_PARAMETER_SPAN;
  return is_view(parameter) && (!is_span || view.axes.size() == 1) &&
         view.layout >= CUHITCH_LAYOUT_RIGHT && view.layout <= CUHITCH_LAYOUT_STRIDE &&
         parameter.size % sizeof(void*) == 0 && view.index_size <= sizeof(std::uint64_t) &&
         view.element_size != 0 && std::has_single_bit(view.element_alignment) &&
         std::ranges::all_of(view.axes, has_places);
}

}  // namespace

std::uint64_t take_number(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::uint64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
  return number;
}

std::string view_numbers(std::size_t index, std::uint64_t size, const View& view) {
  std::string numbers = concat(index, " ", size, " ", view.layout, " ", view.element_size, " ",
                               view.element_alignment, " ", view.index_size, " ",
                               view.greatest_index, " ", view.axes.size());
  for (const auto& [extent, extent_place, stride_place] : view.axes) {
    numbers += concat(" ", extent, " ", extent_place, " ", stride_place);
  }
  return numbers;
}

void apply_views(std::string_view numbers, Signature& signature) {
  const auto next = [&] { return take_number(numbers); };
  while (!numbers.empty()) {
    const std::uint64_t index = next();
    const std::uint64_t size = next();
    View view{static_cast<std::int32_t>(next()), next(), next(), next(), next()};
    const std::uint64_t rank = next();
    if (index >= signature.size() || rank > View::greatest_rank) return;
    while (view.axes.size() < rank) view.axes.push_back({next(), next(), next()});
    Parameter& parameter = signature[index];
    if (size == parameter.size && fits_parameter(view, parameter)) parameter.view = std::move(view);
  }
}

}  // namespace hitch
