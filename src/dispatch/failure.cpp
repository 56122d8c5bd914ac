#include "dispatch/failure.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "dispatch/binding.hpp"
#include "dispatch/calls.hpp"
#include "dispatch/runtime_error.hpp"
#include "dispatch/stub.hpp"
#include "dispatch/tables.hpp"
#include "status/codes.hpp"
#include "status/last_error.hpp"

namespace hitch::dispatch {
namespace {

// The message reads on from the function's name.
Failure library_failure(Component component, int code) {
  const cuhitch_status status = make_status(library_number(component), code);
  const StatusText text = describe_status(status);
  return fail(status, "failed with ", text.name, " (", code, "): ", text.message);
}

// The built-in runtime passes on what an adapter of the driver refuses.
Slot slot_that_adapts(Slot slot) {
  const loader::LoadedLibrary* runtime = loader::loaded(Component::runtime);
  if (runtime == nullptr || !runtime->candidate.is_builtin()) return slot;
  const BuiltinFunction* function = find_builtin(slot);
  return function != nullptr ? function->needed : slot;
}

// The failure, if it was cuhitch and not the library that returned this code.
Result<> own_failure(Slot slot, int code) {
  if (code == absent_code(slot)) HITCH_TRY(bind(slot));
  const char* reason = refusal_of(slot_that_adapts(slot), code);
  if (reason == nullptr) return {};
  const Component component = export_of(slot).component;
  return fail(make_status(library_number(component), code), "cannot do this here: ", reason, "; ",
              describe_loaded(*loader::loaded(component)));
}

}  // namespace

int report(int code, Slot slot) noexcept {
  const Export& function = export_of(slot);
  // This answers a query, and the driver and the runtime give it the same number.
  if (code == CUDA_ERROR_NOT_READY && function.component <= Component::runtime) return code;
  try {
    const Result<> own = own_failure(slot, code);
    // An adapter passes this code on when a function that it calls is absent.
    const bool cudart_knows = own && code != absent_code(slot);
    if (function.component == Component::runtime) set_own_runtime_error(cudart_knows ? 0 : code);
    // A finalizer can run between a failure and the reading of the last error.
    if (function.releases) return code;
    const Failure failure = own ? library_failure(function.component, code) : own.failure();
    record_error(function.name(), failure.status(), failure.message());
  } catch (const std::exception&) {
    const cuhitch_status status = make_status(library_number(function.component), code);
    if (!function.releases) record_error(function.name(), status, describe_status(status).message);
  }
  return code;
}

bool is_fault(CUresult code) {
  constexpr std::array faults{
      CUDA_ERROR_ECC_UNCORRECTABLE,
      CUDA_ERROR_NVLINK_UNCORRECTABLE,
      CUDA_ERROR_CONTAINED,
      CUDA_ERROR_ILLEGAL_ADDRESS,
      CUDA_ERROR_LAUNCH_TIMEOUT,
      CUDA_ERROR_ASSERT,
      CUDA_ERROR_HARDWARE_STACK_ERROR,
      CUDA_ERROR_ILLEGAL_INSTRUCTION,
      CUDA_ERROR_MISALIGNED_ADDRESS,
      CUDA_ERROR_INVALID_ADDRESS_SPACE,
      CUDA_ERROR_INVALID_PC,
      CUDA_ERROR_LAUNCH_FAILED,
      CUDA_ERROR_TENSOR_MEMORY_LEAK,
      CUDA_ERROR_EXTERNAL_DEVICE,
      CUDA_ERROR_MPS_CLIENT_TERMINATED,
  };
  return std::ranges::find(faults, code) != faults.end();
}

Failure driver_failure(const char* function, CUresult code) {
  const std::optional<Slot> slot = find_slot(function);
  const Result<> own = slot ? own_failure(*slot, code) : Result<>();
  const Failure failure = own ? library_failure(Component::driver, code) : own.failure();
  return fail(failure.status(), function, " ", failure.message(),
              is_fault(code) ? ". Earlier work on the device has faulted, and the process must "
                               "restart before it can use the device again. To have the guilty "
                               "launch fail itself, run with CUDA_LAUNCH_BLOCKING=1"
                             : "");
}

}  // namespace hitch::dispatch
