#include "kernel/driver_link.hpp"

#include "dispatch/calls.hpp"
#include "image/elf.hpp"

namespace hitch {
namespace {

CUjitInputType input_type(std::int32_t kind) {
  switch (kind) {
    case CUHITCH_IMAGE_CUBIN:
      return CU_JIT_INPUT_CUBIN;
    case CUHITCH_IMAGE_PTX:
      return CU_JIT_INPUT_PTX;
    case CUHITCH_IMAGE_FATBINARY:
      return CU_JIT_INPUT_FATBINARY;
    case CUHITCH_IMAGE_OBJECT:
      return CU_JIT_INPUT_OBJECT;
    default:
      return CU_JIT_INPUT_LIBRARY;
  }
}

}  // namespace

Result<> DriverLink::open() {
  if (state_ != nullptr) return {};
  log_ = std::make_unique<JitLog>();
  CUlinkState state = nullptr;
  HITCH_TRY(
      HITCH_DRIVER(cuLinkCreate, JitLog::option_count, log_->options(), log_->values(), &state));
  state_ = state;
  for (const Image& input : inputs_) HITCH_TRY(feed(input));
  return {};
}

Result<> DriverLink::close() {
  if (state_ == nullptr) return {};
  return HITCH_DRIVER(cuLinkDestroy, std::exchange(state_, nullptr));
}

Result<> DriverLink::feed(const Image& image) {
  const std::size_t size = image.bytes.size() + (image.kind == CUHITCH_IMAGE_PTX ? 1 : 0);
  const CUresult code = HITCH_RAW(cuLinkAddData, state_, input_type(image.kind),
                                  const_cast<char*>(image.bytes.c_str()), size, image.name.c_str(),
                                  0, nullptr, nullptr);
  if (code == CUDA_SUCCESS) return {};
  static_cast<void>(close());
  return jit_failure({concat("link ", image.name), "cuLinkAddData", image.bytes}, code, *log_,
                     context());
}

Result<> DriverLink::add(Image image) {
  inputs_.reserve(inputs_.size() + 1);
  HITCH_TRY(open());
  HITCH_TRY(feed(image));
  inputs_.push_back(std::move(image));
  return {};
}

// The driver loads a cubin from a newer NVRTC, but links neither that nor its PTX. NVRTC gives all
// PTX its own version, needed or not, and the driver's assembler refuses each feature that the
// stated version lacks. So the last resort is the PTX under the driver's version.
Result<> DriverLink::add(const DeviceCode& code, const std::string& name) {
  if (!code.cubin.empty() && (code.ptx.empty() || is_relocatable(code.cubin))) {
    HITCH_LET(cubin, read_image(CUHITCH_IMAGE_CUBIN, code.cubin, name));
    Result<> added = add(std::move(cubin));
    if (added || code.ptx.empty()) return added;
  }
  HITCH_LET(ptx, read_image(CUHITCH_IMAGE_PTX, code.ptx, name));
  Result<> added = add(ptx);
  if (added) return added;
  const Failure& refusal = added.failure();
  std::optional<std::string> older = relabelled_ptx(ptx.bytes, refusal.log());
  if (!older) return added;
  ptx.bytes = std::move(*older);
  const Result<> retried = add(std::move(ptx));
  if (retried) return {};
  return Failure(refusal.status(), refusal.message(),
                 concat(refusal.log(), "\n", retried.failure().log()));
}

Result<> DriverLink::complete(DeviceCode& code) {
  HITCH_TRY(open());
  void* cubin = nullptr;
  std::size_t size = 0;
  if (const CUresult result = HITCH_RAW(cuLinkComplete, state_, &cubin, &size)) {
    static_cast<void>(close());
    return jit_failure({"link", "cuLinkComplete", {}}, result, *log_, context());
  }
  code.cubin.assign(static_cast<const char*>(cubin), size);
  code.log = log_->text();
  HITCH_TRY(close());
  inputs_ = {};
  return {};
}

}  // namespace hitch
