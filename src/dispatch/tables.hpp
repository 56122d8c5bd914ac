// The generated tables that say how each slot is filled. Versions have the form of CUDA_VERSION.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "discovery/candidate.hpp"
#include "dispatch/refusal.hpp"
#include "dispatch/slots.hpp"

namespace hitch::dispatch {

struct Export {
  // The symbol, the name in source code if that differs, and the parameters' names; a NUL ends
  // each. One pointer for the three spares the dynamic loader two relocations.
  const char* texts;
  // Every version from `since` on has the function, up to `removed` unless that is 0.
  std::uint16_t since;
  std::uint16_t removed;
  Component component;
  bool releases;

  [[nodiscard]] const char* symbol() const { return texts; }
  [[nodiscard]] const char* name() const { return *after(texts) != 0 ? after(texts) : texts; }
  [[nodiscard]] const char* parameters() const { return after(after(texts)); }

 private:
  static const char* after(const char* text) { return text + std::strlen(text) + 1; }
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

// A symbol that cudart has from this version on.
struct Marker {
  const char* symbol;
  std::uint16_t version;
};

extern const Export exports[slot_count];
extern const char* const route_symbols[];
// Filled for a route before its adapter can be called.
extern Address route_addresses[];

std::span<const Route> routes();
std::span<const Marker> runtime_markers();

inline const Export& export_of(Slot slot) {
  return exports[index_of(slot)];
}

template <class Pointer>
Pointer route_address(std::size_t symbol) {
  return load_address<Pointer>(route_addresses[symbol]);
}

}  // namespace hitch::dispatch
