// Before 12.3 a graph's edges carry no data. Such a plain edge is all zeros in the newer calls.
#pragma once

#include <cstddef>
#include <string_view>

namespace hitch::adapters {

inline constexpr const char* edge_data_too_new = "edge data other than zeros needs CUDA 12.3";

template <class Edge>
bool are_plain(const Edge* edges, std::size_t count) {
  if (edges == nullptr) return true;
  const std::string_view bytes(reinterpret_cast<const char*>(edges), count * sizeof(Edge));
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace hitch::adapters
