#include "kernel/toolkit_link.hpp"

#include <nvJitLink.h>

#include <algorithm>
#include <vector>

#include "compiler/compile_thread.hpp"
#include "dispatch/binding.hpp"
#include "status/codes.hpp"

// Null if the library lacks it. This way a failure leaves the thread's last error alone.
#define HITCH_BOUND(function) \
  reinterpret_cast<decltype(&function)>(dispatch::try_bind(dispatch::Slot::function))

namespace hitch {
namespace {

constexpr Version first_with_cache{12, 9};

nvJitLinkInputType nvjitlink_type(std::int32_t kind) {
  switch (kind) {
    case lto_image:
      return NVJITLINK_INPUT_LTOIR;
    case CUHITCH_IMAGE_CUBIN:
      return NVJITLINK_INPUT_CUBIN;
    case CUHITCH_IMAGE_PTX:
      return NVJITLINK_INPUT_PTX;
    case CUHITCH_IMAGE_FATBINARY:
      return NVJITLINK_INPUT_FATBIN;
    case CUHITCH_IMAGE_OBJECT:
      return NVJITLINK_INPUT_OBJECT;
    default:
      return NVJITLINK_INPUT_LIBRARY;
  }
}

template <class Size, class Get>
std::string fetched(nvJitLinkHandle handle, Size get_size, Get get) {
  std::size_t size = 0;
  if (get_size(handle, &size) != NVJITLINK_SUCCESS) return {};
  std::string bytes(size + 1, '\0');
  bytes.resize(get(handle, bytes.data()) == NVJITLINK_SUCCESS ? size : 0);
  return bytes;
}

std::string log_of(nvJitLinkHandle handle) {
  std::string log;
  for (const std::string& part :
       {fetched(handle, HITCH_BOUND(nvJitLinkGetErrorLogSize), HITCH_BOUND(nvJitLinkGetErrorLog)),
        fetched(handle, HITCH_BOUND(nvJitLinkGetInfoLogSize), HITCH_BOUND(nvJitLinkGetInfoLog))}) {
    log += part.substr(0, part.find('\0'));
  }
  return valid_utf8(log);
}

nvJitLinkResult run_nvjitlink(std::vector<const char*> options, std::span<const Image> inputs,
                              DeviceCode& code) {
  nvJitLinkHandle handle = nullptr;
  nvJitLinkResult result = HITCH_BOUND(nvJitLinkCreate)(&handle, options.size(), options.data());
  for (const Image& input : inputs) {
    if (result != NVJITLINK_SUCCESS) break;
    const std::size_t size = input.bytes.size() + (input.kind == CUHITCH_IMAGE_PTX ? 1 : 0);
    result = HITCH_BOUND(nvJitLinkAddData)(handle, nvjitlink_type(input.kind), input.bytes.c_str(),
                                           size, input.name.c_str());
  }
  if (result == NVJITLINK_SUCCESS) result = HITCH_BOUND(nvJitLinkComplete)(handle);
  if (result == NVJITLINK_SUCCESS) {
    code.cubin = fetched(handle, HITCH_BOUND(nvJitLinkGetLinkedCubinSize),
                         HITCH_BOUND(nvJitLinkGetLinkedCubin));
  }
  code.log = handle != nullptr ? log_of(handle) : "";
  if (handle != nullptr) HITCH_BOUND(nvJitLinkDestroy)(&handle);
  // Some releases only log an undefined reference.
  return result == NVJITLINK_SUCCESS && code.cubin.empty() ? NVJITLINK_ERROR_INTERNAL : result;
}

}  // namespace

Result<> require_nvjitlink(std::string_view purpose) {
  const auto bound = dispatch::bind(dispatch::Slot::nvJitLinkCreate);
  return bound ? Result<>()
               : fail(bound.failure().status(), purpose, " ", bound.failure().message());
}

Result<> link_with_nvjitlink(std::span<const Image> inputs,
                             std::span<const std::string> more_options, DeviceCode& code) {
  const Candidate& linker = loader::loaded(Component::nvjitlink)->candidate;
  const std::string arch = "-arch=" + code.arch;
  std::vector<const char*> options{arch.c_str()};
  for (const std::string& option : more_options) options.push_back(option.c_str());
  if (std::ranges::count(inputs, lto_image, &Image::kind) != 0) options.push_back("-lto");
  // It would initialise the driver for the sake of that cache.
  if (linker.version >= first_with_cache) options.push_back("-no-cache");
  nvJitLinkResult result = NVJITLINK_SUCCESS;
  HITCH_TRY(
      compiler::run_on_compile_thread([&] { result = run_nvjitlink(options, inputs, code); }));
  if (result == NVJITLINK_SUCCESS) return {};
  const cuhitch_status status = make_status(library_number(Component::nvjitlink), result);
  const bool is_unfit = code.nvrtc.major != 0 &&
                        (code.nvrtc.major != linker.version.major || code.nvrtc > linker.version);
  return Failure(
      status,
      concat("cannot link for ", code.arch, ": nvJitLink ", to_string(linker.version),
             " failed with ", describe_status(status).name, " (", static_cast<int>(result), ")",
             is_unfit ? concat(". The code is from NVRTC ", to_string(code.nvrtc),
                               ", and needs an nvJitLink of that major that is no older")
                      : ""),
      std::exchange(code.log, {}));
}

}  // namespace hitch
