// A kernel's parameters, pieced together from all that tells of them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "image/contents.hpp"

namespace hitch {

// From the most trusted about sizes and offsets to the most exact about kinds.
struct SignatureSources {
  std::optional<Signature> driver;
  std::optional<Signature> cubin;
  std::optional<Signature> ptx;
  std::optional<Signature> mangled;
  // As in KernelViews.
  std::string views{};
};

// A source that is at odds with those before it, in any parameter, is left out whole. A mangled
// name alone gives nothing, since it does not tell the size of a class.
std::optional<Signature> combine(const SignatureSources& sources);

// Such as "int32", "pointer" or "12-byte struct".
std::string describe(const Parameter& parameter);

// Such as "(float32, pointer)".
std::string describe(const Signature& signature);

}  // namespace hitch
