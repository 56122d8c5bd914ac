// The driver's linker. What a failure leaves of its state is not documented, so the inputs are kept
// and a new state is made from them.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "compiler/program.hpp"
#include "device/context.hpp"
#include "image/image.hpp"
#include "kernel/jit.hpp"

namespace hitch {

class Linker final : public device::ContextObject {
 public:
  static constexpr HandleKind kind = HandleKind::linker;

  using ContextObject::ContextObject;

  // A failure leaves the linker as it was.
  Result<> add(Image image);
  Result<> add(const Program& program);
  Result<std::unique_ptr<Program>> link();

 private:
  Result<> release_native() override { return close(); }

  // These need the lock, and the context current.
  Result<> open();
  Result<> close();
  Result<> feed(const Image& image);
  Result<> add_input(Image image);
  Result<> add_code(const DeviceCode& code);
  Result<> add_device_runtime();

  std::mutex mutex_;
  CUlinkState state_ = nullptr;
  std::unique_ptr<JitLog> log_;
  std::vector<Image> inputs_;
  // The program to be, without its cubin. Null once it is linked.
  std::unique_ptr<Program> program_ = std::make_unique<Program>();
};

Result<std::unique_ptr<Linker>> create_linker();

}  // namespace hitch
