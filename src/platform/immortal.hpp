#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace hitch::platform {

// The one T of the process, made on first use and never destroyed, since finalizers and exit
// handlers call into the library after static destructors have run.
template <class T>
T& immortal() {
  alignas(T) static std::array<std::byte, sizeof(T)> room;
  static T* const object = new (room.data()) T();
  return *object;
}

}  // namespace hitch::platform
