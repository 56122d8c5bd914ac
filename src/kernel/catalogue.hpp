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
  std::vector<LoweredName> names;
  std::vector<KernelType> kernel_types;

  // The symbol for a name expression, with or without its "&"; otherwise the name itself.
  [[nodiscard]] std::string symbol_for(std::string_view name) const;

  // All but the driver's.
  [[nodiscard]] SignatureSources signature_sources(std::string_view symbol) const;

  // CUHITCH_ERROR_NAME_NOT_FOUND with the names that there are. `more` are kernels from parts of
  // the image that could not be read.
  [[nodiscard]] Failure no_such_kernel(std::string_view name, std::vector<std::string> more) const;
  [[nodiscard]] Failure no_such_global(std::string_view name) const;
};

Result<Catalogue> catalogue_of(const Program& program);

}  // namespace hitch
