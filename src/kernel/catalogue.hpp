// What is known of a module's kernels and globals, by the names that users give them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/program.hpp"
#include "image/contents.hpp"
#include "image/signature.hpp"

namespace hitch {

struct Catalogue {
  Contents contents;

  // The symbol for a name expression, however it is spaced and with or without its "&", or for a
  // C++ name that only one kernel or global has; otherwise the name itself.
  [[nodiscard]] std::string symbol_for(std::string_view name) const;

  // All but the driver's.
  [[nodiscard]] SignatureSources signature_sources(std::string_view symbol) const;

  // CUHITCH_ERROR_NAME_NOT_FOUND with the names that there are.
  [[nodiscard]] Failure no_such_kernel(std::string_view name) const;
  [[nodiscard]] Failure no_such_global(std::string_view name) const;
};

Result<Catalogue> catalogue_of(const DeviceCode& code);

// With no GPU. It is from the first of the program's architectures that has this kernel.
Result<Signature> signature_in_program(const Program& program, std::string_view name);

}  // namespace hitch
