// The driver's linker. What a failure leaves of its state is not documented, so the inputs are kept
// and a new state is made from them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "context/context.hpp"
#include "image/device_code.hpp"
#include "image/image.hpp"
#include "kernel/jit.hpp"

namespace hitch {

// Its calls need the context current. A failure leaves it as it was.
class DriverLink final : public device::ContextObject {
 public:
  using ContextObject::ContextObject;

  Result<> add(Image image);
  Result<> add(const DeviceCode& code, const std::string& name);
  // Fills in the cubin and the log.
  Result<> complete(DeviceCode& code);
  Result<> close();

  [[nodiscard]] const std::vector<Image>& inputs() const { return inputs_; }

 private:
  Result<> release_native() override { return close(); }

  Result<> open();
  Result<> feed(const Image& image);

  CUlinkState state_ = nullptr;
  std::unique_ptr<JitLog> log_;
  std::vector<Image> inputs_;
};

}  // namespace hitch
