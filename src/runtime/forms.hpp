// Makes a function with the runtime's prototype from one of the driver's, or from code of ours.
// Each prepares, works, and notes the last error.
#pragma once

#include <type_traits>

#include "dispatch/stub.hpp"
#include "runtime/contexts.hpp"

namespace hitch::runtime {

template <class T>
consteval std::size_t pointee_size() {
  if constexpr (std::is_pointer_v<T> && requires { sizeof(std::remove_pointer_t<T>); }) {
    return sizeof(std::remove_pointer_t<T>);
  }
  return 0;
}

// Whether the driver can be handed the runtime's arguments as they are.
template <class... Ours, class... Theirs>
consteval bool is_alike(cudaError_t (*)(Ours...), CUresult (*)(Theirs...)) noexcept {
  return ((sizeof(Ours) == sizeof(Theirs)) && ...) &&
         ((std::is_same_v<Ours, void*> || pointee_size<Ours>() == pointee_size<Theirs>()) && ...);
}

// Functions whose arguments are passed alike share this code.
template <class... Arguments>
struct Renaming {
  [[gnu::noinline]] static cudaError_t call(Arguments... arguments, dispatch::Slot slot,
                                            Needs needs) {
    if (const cudaError_t code = prepare(needs)) return note_failure(code);
    const cudaError_t code = dispatch::load_address<cudaError_t (*)(Arguments...)>(
        dispatch::slots[dispatch::index_of(slot)])(arguments...);
    if (code == cudaSuccess) return code;
    const bool lacks_context =
        code == cudaErrorDeviceUninitialized || code == cudaErrorContextIsDestroyed;
    if (lacks_context && needs == Needs::context_if_asked)
      return call(arguments..., slot, Needs::context);
    return note_failure(code);
  }

  template <dispatch::Slot slot, Needs needs, bool is_alike>
    requires is_alike
  static cudaError_t enter(Arguments... arguments) {
    return call(arguments..., slot, needs);
  }
};

template <class... Arguments>
Renaming<dispatch::Plain<Arguments>...> renaming_of(cudaError_t (*)(Arguments...)) noexcept;

template <auto work, Needs needs>
struct Written;

template <class... Arguments, cudaError_t (*work)(Arguments...), Needs needs>
struct Written<work, needs> {
  static cudaError_t enter(Arguments... arguments) {
    const cudaError_t code = prepare(needs);
    return noted(code != cudaSuccess ? code : work(arguments...));
  }
};

template <auto work>
struct Ordered;

template <class... Arguments, cudaError_t (*work)(Order, Arguments...)>
struct Ordered<work> {
  static constexpr auto enter = Written<work, Needs::context>::enter;

  template <bool is_per_thread>
  static cudaError_t blocking(Arguments... arguments) {
    return enter({nullptr, false, is_per_thread}, arguments...);
  }

  template <bool is_per_thread>
  static cudaError_t queued(Arguments... arguments, cudaStream_t stream) {
    return enter({stream, true, is_per_thread}, arguments...);
  }
};

}  // namespace hitch::runtime
