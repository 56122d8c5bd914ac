#include "dispatch/binding.hpp"

#include <algorithm>
#include <climits>
#include <exception>

#include "dispatch/tables.hpp"

namespace hitch::dispatch {
namespace {

using loader::LoadedLibrary;

const char* title(Component component) {
  return row_of(component).requirement;
}

std::string version_text(int number) {
  return concat(number / 1000, ".", number % 1000 / 10);
}

Address symbol_address(const LoadedLibrary& library, const char* symbol) {
  return reinterpret_cast<Address>(library.library.symbol(symbol));
}

bool covers(const Route& route, Slot slot, int version) {
  return route.slot == slot && version >= route.first_version && version <= route.last_version;
}

// Null unless the library has all of the route's symbols.
Address follow(const Route& route, const LoadedLibrary& library) {
  Address address = nullptr;
  for (int i = route.first_symbol; i < route.first_symbol + route.symbol_count; ++i) {
    address = symbol_address(library, route_symbols[i]);
    if (address == nullptr) return nullptr;
    std::atomic_ref(route_addresses[i]).store(address, std::memory_order_release);
  }
  return route.adapter != nullptr ? route.adapter : address;
}

// "CUDA runtime 12.0 or newer"
std::string requirement(const Export& function) {
  return concat(title(function.component), " ", version_text(function.since), " or newer",
                function.removed != 0 ? concat(", before ", version_text(function.removed)) : "");
}

Failure absent(const Export& function, const LoadedLibrary& library, const char* reason) {
  const int version = version_number(library);
  const std::string why = reason != nullptr ? concat(" (", reason, ")") : "";
  if (function.removed != 0 && version >= function.removed) {
    return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "was removed in version ",
                version_text(function.removed), why, "; ", describe_loaded(library));
  }
  if (version >= function.since) {
    return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "is part of ", title(function.component), " ",
                version_text(function.since), " and newer, yet this library lacks it; ",
                describe_loaded(library), "; install that library again, or a newer one");
  }
  return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "needs ", requirement(function), why, "; ",
              describe_loaded(library));
}

Result<Address> bind_builtin(Slot slot) {
  if (const BuiltinFunction* found = find_builtin(slot)) {
    HITCH_TRY(bind(found->needed));
    return found->address;
  }
  // Such an adapter calls no symbol of cudart's.
  for (const Route& route : routes()) {
    if (route.slot == slot && route.adapter != nullptr && route.symbol_count == 0)
      return route.adapter;
  }
  return needs_cudart();
}

}  // namespace

Failure needs_cudart() {
  return fail(CUHITCH_ERROR_FUNCTION_NOT_FOUND,
              "needs NVIDIA's cudart, and cuhitch's built-in runtime is in use. ",
              loader::how_to_get_cudart());
}

Result<Address> bind(Slot slot) {
  const Export& function = export_of(slot);
  const auto loaded = loader::load(function.component);
  if (!loaded) {
    return fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND, "needs ", requirement(function),
                ", and none is loaded: ", loaded.failure().message());
  }
  const LoadedLibrary& library = **loaded;
  if (library.candidate.is_builtin()) return bind_builtin(slot);
  for (const int version : {usable_version(library), version_number(library)}) {
    bool is_covered = false;
    for (const Route& route : routes()) {
      if (!covers(route, slot, version)) continue;
      if (route.reason != nullptr) return absent(function, library, route.reason);
      if (const Address address = follow(route, library)) return address;
      is_covered = true;
    }
    // Where the overlay speaks, the function's own symbol may exist and take other arguments.
    if (is_covered) return absent(function, library, nullptr);
  }
  if (const Address address = symbol_address(library, function.symbol())) return address;
  return absent(function, library, nullptr);
}

Address try_bind(Slot slot) noexcept {
  try {
    const Result<Address> bound = bind(slot);
    return bound ? *bound : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

std::optional<Slot> find_slot(std::string_view name) noexcept {
  for (std::size_t i = 0; i < slot_count; ++i) {
    if (name == exports[i].name() || name == exports[i].symbol()) return static_cast<Slot>(i);
  }
  return std::nullopt;
}

int version_number(const LoadedLibrary& library) noexcept {
  const Version version = library.candidate.version;
  // A library, or the name of its file, may tell any numbers.
  const std::int64_t told = (version.major * 1000LL) + (std::max(version.minor, 0) * 10LL);
  int number = static_cast<int>(std::clamp<std::int64_t>(told, 0, INT_MAX));
  if (version.minor >= 0) return number;
  for (const Marker& marker : runtime_markers()) {
    if (marker.version / 1000 == version.major && library.library.symbol(marker.symbol)) {
      number = marker.version;
    }
  }
  return number;
}

int usable_version(const LoadedLibrary& library) noexcept {
  const int own = version_number(library);
  const LoadedLibrary* driver = loader::loaded(Component::driver);
  if (library.candidate.component != Component::runtime || driver == nullptr) return own;
  const int limit = version_number(*driver);
  return limit / 1000 == own / 1000 ? std::min(own, limit) : own;
}

bool changes_prototype(std::string_view name, int from, int to) noexcept {
  return std::ranges::any_of(later_forms(), [&](const Marker& form) {
    return name == form.symbol && form.version > from && form.version <= to;
  });
}

std::string describe_loaded(const LoadedLibrary& library) {
  if (library.candidate.is_builtin())
    return "the built-in runtime is in use; " + describe_loaded(*loader::loaded(Component::driver));
  const int own = version_number(library);
  const int usable = usable_version(library);
  return concat("loaded ", own != 0 ? version_text(own) + " " : "", "from ", library.candidate.path,
                usable < own ? concat(", on a driver for CUDA ", version_text(usable)) : "");
}

}  // namespace hitch::dispatch
