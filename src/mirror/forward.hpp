// The body of an export: one call through the slot, and more only on failure.
#pragma once

#include "dispatch/failure.hpp"
#include "dispatch/slots.hpp"

namespace hitch::mirror {

template <class Code>
[[gnu::always_inline]] inline Code reported(Code code, dispatch::Slot slot) {
  if (code != 0) [[unlikely]] {
    code = static_cast<Code>(dispatch::report(static_cast<int>(code), slot));
  }
#ifdef __GNUC__
  // Keeps the compiler from making a new zero where the library has left one.
  asm("" : "+r"(code));
#endif
  return code;
}

// Around an atomic load GCC copies the arguments twice, which doubles the cost of forwarding a
// launch. On x86-64 a plain load of an aligned pointer is that same atomic, acquiring load.
template <class Pointer>
[[gnu::always_inline]] inline Pointer target_of(dispatch::Slot slot) {
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
  return reinterpret_cast<Pointer>(dispatch::slots[static_cast<std::size_t>(slot)]);
#else
  return dispatch::load_address<Pointer>(dispatch::slots[static_cast<std::size_t>(slot)]);
#endif
}

}  // namespace hitch::mirror

#define HITCH_FORWARD(function, ...)                                                    \
  return ::hitch::mirror::reported(::hitch::mirror::target_of<decltype(&function)>(     \
                                       ::hitch::dispatch::Slot::function)(__VA_ARGS__), \
                                   ::hitch::dispatch::Slot::function)
