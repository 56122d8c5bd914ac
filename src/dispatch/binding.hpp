// Decides what serves a slot, given the library that is loaded.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dispatch/slots.hpp"
#include "loader/libraries.hpp"
#include "status/result.hpp"

namespace hitch::dispatch {

// Loads the slot's library if need be. A failure's message reads on from the function's name.
Result<Address> bind(Slot slot);

// What a function that the built-in runtime lacks fails with. It too reads on from the name.
Failure needs_cudart();

// Null instead of a failure or an exception.
Address try_bind(Slot slot) noexcept;

// By the name in source code, or by the symbol.
std::optional<Slot> find_slot(std::string_view name) noexcept;

// In the form of CUDA_VERSION. For cudart 11 it is the oldest minor with the library's symbols.
int version_number(const loader::LoadedLibrary& library) noexcept;

// The same, but no newer than a driver of the same major, on which a cudart depends.
int usable_version(const loader::LoadedLibrary& library) noexcept;

// Whether cuGetProcAddress gives another prototype for this name at the later version.
bool changes_prototype(std::string_view name, int from, int to) noexcept;

// "loaded 11.0 from /path/libcudart.so.11.0"
std::string describe_loaded(const loader::LoadedLibrary& library);

}  // namespace hitch::dispatch
