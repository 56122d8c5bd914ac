// Device code in a context. Kernels and globals hold a lease on their module.
#pragma once

#include <cuhitch/types.h>

#include <memory>

#include "image/image.hpp"
#include "kernel/catalogue.hpp"
#include "lifetime/block.hpp"

namespace hitch {

class Module final : public device::Block {
 public:
  static constexpr HandleKind kind = HandleKind::module;

  using Block::Block;

  CUmodule native = nullptr;
  Catalogue catalogue;

 private:
  Result<> release_native() override;
};

Result<std::unique_ptr<Module>> load_module(const Program& program);
Result<std::unique_ptr<Module>> load_module(Image image);

// With the module's context current.
Result<CUfunction> find_function(const Module& module, const std::string& symbol,
                                 std::string_view name);

Result<> publish_global(const Lease<Module>& module, std::string_view name, cuhitch_buffer* buffer);

}  // namespace hitch
