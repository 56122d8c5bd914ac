// Links pieces of device code. The driver does that for a device, unless a piece needs nvJitLink.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/program.hpp"
#include "kernel/driver_link.hpp"

namespace hitch {

class Linker final : public Object {
 public:
  static constexpr HandleKind kind = HandleKind::linker;

  // With no context, it needs no GPU.
  Linker(std::string arch, const device::Context* context);

  // A failure leaves the linker as it was.
  Result<> add(Image image);
  // Takes the code that suits its architecture best.
  Result<> add(std::span<const DeviceCode> codes);
  Result<> add(const Program& program) { return add(program.codes); }
  Result<std::unique_ptr<Program>> link();

  Result<> release() override { return driver_ ? driver_->release() : Result<>(); }

 private:
  // Runs `work` with the lock, and the context current.
  template <class Work>
  Result<> unless_linked(const Work& work);

  Result<> add_input(Image image);
  Result<> add_code(const DeviceCode& code);
  Result<> add_device_runtime();
  void take_notes(const DeviceCode& code);
  Result<> complete();
  [[nodiscard]] bool lacks_device_runtime() const;

  std::mutex mutex_;
  // It judges each input that it can take as that is added.
  std::optional<DriverLink> driver_;
  std::vector<Image> for_nvjitlink_;
  std::size_t input_count_ = 0;
  // For nvJitLink, from the compiles with -dlto.
  std::vector<std::string> options_;
  // The program to be, without its cubin.
  DeviceCode code_;
  bool is_linked_ = false;
};

// For the thread's device, or for an architecture such as "sm_90".
Result<std::unique_ptr<Linker>> create_linker();
Result<std::unique_ptr<Linker>> create_linker(std::string_view arch);

}  // namespace hitch
