#include "kernel/linker.hpp"

#include <algorithm>

#include "dispatch/calls.hpp"
#include "image/elf.hpp"
#include "loader/libraries.hpp"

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

Failure already_linked() {
  return fail(CUHITCH_ERROR_INVALID_STATE, "the linker has linked already; create another one");
}

template <class Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

bool lacks_device_runtime(const std::vector<Image>& inputs) {
  const auto is_runtime = [](const Image& input) {
    return input.kind == CUHITCH_IMAGE_LIBRARY &&
           input.bytes.find("cuda_device_runtime") != std::string::npos;
  };
  return std::ranges::none_of(inputs, is_runtime) &&
         std::ranges::any_of(
             inputs, [](const Image& input) { return input.contents.needs_device_runtime; });
}

// The compiler that made the code, as far as that is known.
Candidate maker_of(const DeviceCode& code) {
  Candidate maker;
  maker.version = code.nvrtc;
  if (const auto choices = loader::nvrtc_choices()) {
    for (const Candidate& nvrtc : *choices) {
      if (nvrtc.version == code.nvrtc || code.nvrtc.major == 0) return nvrtc;
    }
  }
  if (maker.version.major == 0)
    maker.version = loader::loaded(Component::driver)->candidate.version;
  return maker;
}

}  // namespace

Result<> Linker::add_device_runtime() {
  const Candidate maker = maker_of(program_->code);
  Result<> added =
      fail(CUHITCH_ERROR_LIBRARY_NOT_FOUND,
           "a kernel that launches another needs libcudadevrt.a of CUDA ", maker.version.major,
           ", which was not found; set CUDA_HOME to a toolkit, or run: ",
           discovery::command_to_install(discovery::sets_needed_by("cuda.h"), maker.version));
  // The driver refuses one of a newer release than its own.
  for (const std::string& path : loader::device_runtimes(maker)) {
    auto image = read_image_file(CUHITCH_IMAGE_LIBRARY, path.c_str());
    added = image ? add_input(std::move(*image)) : image.failure();
    if (added) break;
  }
  return added;
}

Result<> Linker::open() {
  if (state_ != nullptr) return {};
  log_ = std::make_unique<JitLog>();
  CUlinkState state = nullptr;
  HITCH_TRY(
      HITCH_DRIVER(cuLinkCreate, JitLog::option_count, log_->options(), log_->values(), &state));
  state_ = state;
  for (const Image& input : inputs_) HITCH_TRY(feed(input));
  return {};
}

Result<> Linker::close() {
  if (state_ == nullptr) return {};
  return HITCH_DRIVER(cuLinkDestroy, std::exchange(state_, nullptr));
}

Result<> Linker::feed(const Image& image) {
  const std::size_t size = image.bytes.size() + (image.kind == CUHITCH_IMAGE_PTX ? 1 : 0);
  const CUresult code = HITCH_RAW(cuLinkAddData, state_, input_type(image.kind),
                                  const_cast<char*>(image.bytes.c_str()), size, image.name.c_str(),
                                  0, nullptr, nullptr);
  if (code == CUDA_SUCCESS) return {};
  static_cast<void>(close());
  return jit_failure({concat("link ", image.name), "cuLinkAddData", image.bytes}, code, *log_,
                     context());
}

Result<> Linker::add_input(Image image) {
  inputs_.reserve(inputs_.size() + 1);
  HITCH_TRY(open());
  HITCH_TRY(feed(image));
  inputs_.push_back(std::move(image));
  return {};
}

// The driver loads a cubin from a newer NVRTC, but links neither that nor its PTX. NVRTC gives all
// PTX its own version, needed or not, and the driver's assembler refuses each feature that the
// stated version lacks. So the last resort is the PTX under the driver's version.
Result<> Linker::add_code(const DeviceCode& code) {
  const std::string name = concat("input ", inputs_.size() + 1, " (", code.arch, ")");
  if (!code.cubin.empty() && (code.ptx.empty() || is_relocatable(code.cubin))) {
    HITCH_LET(cubin, read_image(CUHITCH_IMAGE_CUBIN, code.cubin, name));
    Result<> added = add_input(std::move(cubin));
    if (added || code.ptx.empty()) return added;
  }
  HITCH_LET(ptx, read_image(CUHITCH_IMAGE_PTX, code.ptx, name));
  Result<> added = add_input(ptx);
  if (added) return added;
  const Failure& refusal = added.failure();
  std::optional<std::string> older = relabelled_ptx(ptx.bytes, refusal.log());
  if (!older) return added;
  ptx.bytes = std::move(*older);
  const Result<> retried = add_input(std::move(ptx));
  if (retried) return {};
  return Failure(refusal.status(), refusal.message(),
                 concat(refusal.log(), "\n", retried.failure().log()));
}

Result<> Linker::add(Image image) {
  HITCH_LET(scope, enter());
  const std::scoped_lock lock(mutex_);
  if (!program_) return already_linked();
  HITCH_TRY(add_input(std::move(image)));
  const Image& added = inputs_.back();
  if (added.kind == CUHITCH_IMAGE_PTX) program_->input_ptx.push_back(added.bytes);
  return {};
}

Result<> Linker::add(const Program& program) {
  HITCH_LET(scope, enter());
  const std::scoped_lock lock(mutex_);
  if (!program_) return already_linked();
  const DeviceCode& code = program.code;
  HITCH_TRY(add_code(code));
  if (!code.ptx.empty()) program_->input_ptx.push_back(code.ptx);
  append(program_->input_ptx, program.input_ptx);
  append(program_->code.names, code.names);
  append(program_->code.kernel_types, code.kernel_types);
  program_->code.nvrtc = std::max(program_->code.nvrtc, code.nvrtc);
  return {};
}

Result<std::unique_ptr<Program>> Linker::link() {
  HITCH_LET(scope, enter());
  const std::scoped_lock lock(mutex_);
  if (!program_) return already_linked();
  if (inputs_.empty()) {
    return fail(CUHITCH_ERROR_INVALID_STATE, "the linker has nothing to link; add an input first");
  }
  HITCH_LET(arch, arch_of(context()));
  if (lacks_device_runtime(inputs_)) HITCH_TRY(add_device_runtime());
  HITCH_TRY(open());
  void* cubin = nullptr;
  std::size_t size = 0;
  if (const CUresult code = HITCH_RAW(cuLinkComplete, state_, &cubin, &size)) {
    static_cast<void>(close());
    return jit_failure({"link", "cuLinkComplete", {}}, code, *log_, context());
  }
  program_->code.cubin.assign(static_cast<const char*>(cubin), size);
  program_->code.arch = std::move(arch);
  program_->code.log = log_->text();
  HITCH_TRY(close());
  inputs_ = {};
  return std::move(program_);
}

Result<std::unique_ptr<Linker>> create_linker() {
  HITCH_LET(scope, device::ContextScope::enter_current());
  return std::make_unique<Linker>(scope.context());
}

}  // namespace hitch
