// Where each slot starts: code with the function's prototype that binds, calls and logs.
#pragma once

#include <type_traits>

#include "dispatch/slots.hpp"
#include "dispatch/trace.hpp"

namespace hitch::dispatch {

// What serves the slot, or null. Later calls skip the stub, unless calls are being logged.
Address fill_slot(Slot slot) noexcept;

// What a call returns when nothing serves its slot.
int absent_code(Slot slot) noexcept;

template <class Function>
struct Stub;

template <class Return, class... Arguments>
struct Stub<Return(Arguments...)> {
  [[gnu::cold, gnu::noinline]] static Return call(Arguments... arguments, Slot slot) {
    Return result{};
    if (const Address address = fill_slot(slot)) {
      result = reinterpret_cast<Return (*)(Arguments...)>(address)(arguments...);
    } else if constexpr (std::is_enum_v<Return>) {
      result = static_cast<Return>(absent_code(slot));
    }
    return traced(slot, result, arguments...);
  }

  template <Slot slot>
  [[gnu::cold]] static Return enter(Arguments... arguments) {
    return call(arguments..., slot);
  }
};

}  // namespace hitch::dispatch

#define HITCH_STUB(function)                    \
  reinterpret_cast<::hitch::dispatch::Address>( \
      &::hitch::dispatch::Stub<decltype(function)>::enter<::hitch::dispatch::Slot::function>)
