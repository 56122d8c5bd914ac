// The generated tables that say how each slot is filled. Versions have the form of CUDA_VERSION.
#pragma once

#include <cstdint>
#include <span>

#include "discovery/candidate.hpp"
#include "dispatch/refusal.hpp"
#include "dispatch/slots.hpp"

namespace hitch::dispatch {

extern const char export_texts[];

struct Export {
  // Offsets into export_texts. The parameters' names have spaces between them.
  std::uint32_t symbol_at;
  std::uint32_t name_at;
  std::uint32_t parameters_at;
  // Every version from `since` on has the function, up to `removed` unless that is 0.
  std::uint16_t since;
  std::uint16_t removed;
  Component component;
  bool releases;

  [[nodiscard]] const char* symbol() const { return export_texts + symbol_at; }
  // As source code has it.
  [[nodiscard]] const char* name() const { return export_texts + name_at; }
  [[nodiscard]] const char* parameters() const { return export_texts + parameters_at; }
};

// A line of the overlay. With no adapter it takes its one symbol; with a reason it fails.
struct Route {
  Slot slot;
  std::uint16_t first_version;
  std::uint16_t last_version;
  std::uint16_t first_symbol;
  std::uint16_t symbol_count;
  Address adapter;
  const char* reason;
};

// A name, and the version at which something comes with it.
struct Marker {
  const char* symbol;
  std::uint16_t version;
};

// A function of the built-in runtime. It is absent wherever the driver lacks `needed`.
struct BuiltinFunction {
  Slot slot;
  Slot needed;
  Address address;
};

extern const Export exports[slot_count];
extern const char* const route_symbols[];
// Filled for a route before its adapter can be called.
extern Address route_addresses[];

std::span<const Route> routes();
// Null if it is not served. This table alone is not generated: src/runtime has it.
const BuiltinFunction* find_builtin(Slot slot);
// The symbols by which the minors of cudart's oldest major are known.
std::span<const Marker> runtime_markers();
// The versions from which cuGetProcAddress gives another function for a name.
std::span<const Marker> later_forms();

inline const Export& export_of(Slot slot) {
  return exports[index_of(slot)];
}

template <class Pointer>
Pointer route_address(std::size_t symbol) {
  return load_address<Pointer>(route_addresses[symbol]);
}

}  // namespace hitch::dispatch
