// The exports that work with nothing installed. A name comes from cuhitch's table, since asking
// cudart for one initialises the driver. A message comes from the library, if it knows the code.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <cstring>

#include "dispatch/binding.hpp"
#include "dispatch/tables.hpp"
#include "dispatch/trace.hpp"
#include "mirror/forward.hpp"
#include "mirror/forward_by_stub.hpp"
#include "status/codes.hpp"

namespace hitch::mirror {
namespace {

using dispatch::Slot;

constexpr const char* unknown_to_runtime = "unrecognized error code";
constexpr const char* unknown_to_nvrtc = "NVRTC_ERROR unknown";

// Callers pass numbers from newer releases, which the enum may not be able to hold.
template <class Code>
int number_of(const Code& code) {
  int number = 0;
  std::memcpy(&number, &code, sizeof number);
  return number;
}

// The library's text, or null if it is absent or does not know the code.
template <class Code>
const char* ask(Slot slot, const Code& code, const char* unknown) {
  const auto function = reinterpret_cast<const char* (*)(Code)>(dispatch::try_bind(slot));
  const char* text = function != nullptr ? function(code) : nullptr;
  return text != nullptr && std::strcmp(text, unknown) != 0 ? text : nullptr;
}

const char* ask_driver(Slot slot, CUresult code) {
  const auto function = reinterpret_cast<decltype(&cuGetErrorName)>(dispatch::try_bind(slot));
  const char* text = nullptr;
  return function != nullptr && function(code, &text) == CUDA_SUCCESS ? text : nullptr;
}

// Programs pass the runtime's codes too, and print what they get. With no driver, that is 35.
StatusText describe_either(CUresult code) {
  const StatusText own = describe_nvidia_code(CUHITCH_DOMAIN_DRIVER, number_of(code));
  const bool is_no_driver = number_of(code) == cudaErrorInsufficientDriver &&
                            loader::loaded(Component::driver) == nullptr;
  return is_no_driver ? describe_nvidia_code(CUHITCH_DOMAIN_RUNTIME, number_of(code)) : own;
}

CUresult give(Slot slot, CUresult code, const char* text, const char** output) {
  if (output != nullptr) *output = text;
  const CUresult result = output && text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  return reported(dispatch::traced(slot, result, code, output), slot);
}

}  // namespace

const char* name_status(Slot slot, int code, bool wants_name) noexcept {
  const auto function = reinterpret_cast<const char* (*)(int)>(dispatch::fill_slot(slot));
  if (function != nullptr) return dispatch::traced(slot, function(code), code);
  const StatusText own =
      describe_nvidia_code(library_number(dispatch::export_of(slot).component), code);
  const char* text = wants_name ? own.name : own.message;
  return dispatch::traced(slot, text != nullptr ? text : unknown_to_runtime, code);
}

}  // namespace hitch::mirror

using hitch::describe_nvidia_code;
using hitch::dispatch::Slot;
using hitch::dispatch::traced;
using hitch::mirror::ask;
using hitch::mirror::ask_driver;
using hitch::mirror::describe_either;
using hitch::mirror::give;
using hitch::mirror::number_of;
using hitch::mirror::unknown_to_nvrtc;
using hitch::mirror::unknown_to_runtime;

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  const char* name = describe_either(error).name;
  if (name == nullptr) name = ask_driver(Slot::cuGetErrorName, error);
  return give(Slot::cuGetErrorName, error, name, pStr);
}

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  const char* text = ask_driver(Slot::cuGetErrorString, error);
  if (text == nullptr) text = describe_either(error).message;
  return give(Slot::cuGetErrorString, error, text, pStr);
}

const char* cudaGetErrorName(cudaError_t error) {
  const char* name = describe_nvidia_code(CUHITCH_DOMAIN_RUNTIME, number_of(error)).name;
  if (name == nullptr) name = ask(Slot::cudaGetErrorName, error, unknown_to_runtime);
  return traced(Slot::cudaGetErrorName, name ? name : unknown_to_runtime, number_of(error));
}

const char* cudaGetErrorString(cudaError_t error) {
  const char* text = ask(Slot::cudaGetErrorString, error, unknown_to_runtime);
  if (text == nullptr)
    text = describe_nvidia_code(CUHITCH_DOMAIN_RUNTIME, number_of(error)).message;
  return traced(Slot::cudaGetErrorString, text ? text : unknown_to_runtime, number_of(error));
}

const char* nvrtcGetErrorString(nvrtcResult result) {
  const char* name = describe_nvidia_code(CUHITCH_DOMAIN_NVRTC, number_of(result)).name;
  if (name == nullptr) name = ask(Slot::nvrtcGetErrorString, result, unknown_to_nvrtc);
  return traced(Slot::nvrtcGetErrorString, name ? name : unknown_to_nvrtc, number_of(result));
}

// It has no way to fail, and needs nothing of the library.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
  return traced(Slot::cudaCreateChannelDesc, cudaChannelFormatDesc{x, y, z, w, f}, x, y, z, w, f);
}
