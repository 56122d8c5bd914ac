// Where each slot starts: code with the function's prototype that binds, calls and logs.
#pragma once

#include <type_traits>

#include "dispatch/failure.hpp"
#include "dispatch/slots.hpp"
#include "dispatch/trace.hpp"

namespace hitch::dispatch {

// What serves the slot, or null. Later calls skip the stub, unless calls are being logged.
Address fill_slot(Slot slot) noexcept;

// What a call returns when nothing serves its slot.
int absent_code(Slot slot) noexcept;

// Any library's status.
enum class Code : int {};

// Types that are passed and logged alike share their stubs.
template <class T>
using Plain = std::conditional_t<std::is_pointer_v<T> && !std::is_same_v<T, const char*>, void*,
                                 std::conditional_t<std::is_enum_v<T>, Code, T>>;

template <class Return, class... Arguments>
struct Stub {
  [[gnu::cold, gnu::noinline]] static Return call(Arguments... arguments, Slot slot) {
    Return result{};
    if (const Address address = fill_slot(slot)) {
      result = reinterpret_cast<Return (*)(Arguments...)>(address)(arguments...);
    } else if constexpr (std::is_enum_v<Return>) {
      result = static_cast<Return>(absent_code(slot));
    }
    traced(slot, result, arguments...);
    // The export of a quick slot does this itself.
    if constexpr (std::is_enum_v<Return>) {
      if (result != Return{} && index_of(slot) >= quick_slot_count)
        report(static_cast<int>(result), slot);
    }
    return result;
  }

  template <Slot slot>
  [[gnu::cold]] static Return enter(Arguments... arguments) {
    return call(arguments..., slot);
  }
};

// What a function that returns nothing leaves in the register is of no concern.
template <class Return, class... Arguments>
Stub<std::conditional_t<std::is_void_v<Return>, int, Plain<Return>>, Plain<Arguments>...> stub_of(
    Return (*)(Arguments...));

}  // namespace hitch::dispatch

#define HITCH_STUB(function)                    \
  reinterpret_cast<::hitch::dispatch::Address>( \
      &decltype(::hitch::dispatch::stub_of(function))::enter<::hitch::dispatch::Slot::function>)
