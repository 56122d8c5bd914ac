#include "dispatch/failure.hpp"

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

// The failure, if it was cuhitch and not the library that returned this code.
Result<> own_failure(Slot slot, int code) {
  if (code == absent_code(slot)) HITCH_TRY(bind(slot));
  const char* reason = refusal_of(slot, code);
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

Failure driver_failure(const char* function, CUresult code) {
  const std::optional<Slot> slot = find_slot(function);
  const Result<> own = slot ? own_failure(*slot, code) : Result<>();
  const Failure failure = own ? library_failure(Component::driver, code) : own.failure();
  return fail(failure.status(), function, " ", failure.message());
}

}  // namespace hitch::dispatch
