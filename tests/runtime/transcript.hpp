// A program that makes cuda* calls and prints all that they give, so that two runtimes can be
// compared line by line. It prints no address and no time.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace transcript {

// An output: a number, a text, or only whether an address is set.
struct Shown {
  template <class T>
  Shown(const T& value) {  // NOLINT(*-explicit-constructor,*-explicit-conversions)
    if constexpr (std::is_convertible_v<T, std::string>) {
      text = value;
    } else if constexpr (std::is_pointer_v<T>) {
      text = value != nullptr ? "set" : "null";
    } else {
      text = std::to_string(static_cast<long long>(value));
    }
  }

  std::string text;
};

using Outputs = std::vector<Shown>;
std::string joined(const Outputs& outputs);

// Prints the code, the last error, whether a context is current, and then the outputs.
void step(const std::string& label, bool on_new_thread, const std::function<int()>& call,
          const std::function<Outputs()>& outputs);

// Is printed before each label, to tell the turns of a loop apart.
void turn(const Outputs& values);

std::uint64_t digest(const void* bytes, std::size_t size);

// Ends the program if a call that only sets the scene fails.
void must(int code);

// Leaves the current context with a sticky error.
void launch_faulting_kernel();

using Words = std::vector<std::string>;
bool add_section(const char* name, void (*section)(const Words&));

}  // namespace transcript

#define TRANSCRIPT_STEP(on_new_thread, label, call, ...)   \
  transcript::step(                                        \
      label, on_new_thread, [&]() -> int { return call; }, \
      [&] { return transcript::Outputs{__VA_ARGS__}; })
#define HERE(call, ...) TRANSCRIPT_STEP(false, #call, call, __VA_ARGS__)
// On a thread that has no context, which shows whether the call makes one current.
#define ALONE(call, ...) TRANSCRIPT_STEP(true, #call, call, __VA_ARGS__)

#define SECTION(name)                                                              \
  static void section_##name(const transcript::Words& words);                      \
  static const bool added_##name = transcript::add_section(#name, section_##name); \
  static void section_##name([[maybe_unused]] const transcript::Words& words)
