// The body of an export that has no quick slot.
#pragma once

#include <bit>

#include "dispatch/stub.hpp"

namespace hitch::mirror {

template <class Return, class... Arguments>
[[gnu::always_inline]] inline Return by_stub(Return (*function)(Arguments...), dispatch::Slot slot,
                                             std::type_identity_t<Arguments>... arguments) {
  using Stub = decltype(dispatch::stub_of(function));
  return static_cast<Return>(
      Stub::call(std::bit_cast<dispatch::Plain<Arguments>>(arguments)..., slot));
}

// The library's name or text for a status, or cuhitch's own where the library is absent.
const char* name_status(dispatch::Slot slot, int code, bool wants_name) noexcept;

}  // namespace hitch::mirror

#define HITCH_FORWARD_BY_STUB(function, ...) \
  return ::hitch::mirror::by_stub(function,  \
                                  ::hitch::dispatch::Slot::function __VA_OPT__(, ) __VA_ARGS__)

#define HITCH_NAME_STATUS(wants_name, function, code)                                            \
  return ::hitch::mirror::name_status(::hitch::dispatch::Slot::function, static_cast<int>(code), \
                                      wants_name)
