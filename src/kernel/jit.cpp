#include "kernel/jit.hpp"

#include "context/driver.hpp"
#include "dispatch/calls.hpp"
#include "image/elf.hpp"
#include "image/ptx.hpp"
#include "status/codes.hpp"

namespace hitch {
namespace {

constexpr std::size_t log_capacity = 64 * 1024;

// The driver takes a number in a pointer's place. The last byte stays a terminator.
void* capacity_option() {
  return reinterpret_cast<void*>(log_capacity - 1);
}

std::string_view written_part(const std::string& log) {
  return std::string_view(log).substr(0, log.find('\0'));
}

std::string advice(const JitAttempt& attempt, CUresult code, std::string_view log,
                   const device::Context& context) {
  const std::string_view image = attempt.image;
  const std::int32_t version = device::driver_version();
  const std::string cuda = concat("CUDA ", version / 1000, ".", version % 1000 / 10);
  const Result<std::string> known_arch = arch_of(context);
  const std::string arch = known_arch ? *known_arch : "its architecture";
  // Drivers before CUDA 11.1 have no code for it.
  if (code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
      log.find("Unsupported .version") != std::string_view::npos) {
    return concat(". The PTX", is_ptx(image) ? " " : "", ptx_version(image),
                  " is newer than the driver, which is for ", cuda, ": compile a cubin for ", arch,
                  ", compile with ", cuda, " or older, or update the driver");
  }
  if (is_cubin(image) && std::string_view(attempt.function) == "cuLinkAddData") {
    return concat(". The driver links only cubins for ", arch, " from ", cuda,
                  " or older, compiled with -rdc=true");
  }
  if (is_unusable_cubin(code)) {
    return concat(". The device is ", arch, " and the driver is for ", cuda, ": compile for these");
  }
  return {};
}

}  // namespace

JitLog::JitLog()
    : errors_(log_capacity, '\0'),
      notes_(log_capacity, '\0'),
      options_{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER,
               CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES},
      values_{errors_.data(), capacity_option(), notes_.data(), capacity_option()} {}

std::string JitLog::text() const {
  const std::string_view errors = written_part(errors_);
  const std::string_view notes = written_part(notes_);
  const bool needs_break = !errors.empty() && !notes.empty() && !errors.ends_with('\n');
  return valid_utf8(concat(errors, needs_break ? "\n" : "", notes));
}

bool is_unusable_cubin(CUresult code) {
  return code == CUDA_ERROR_NO_BINARY_FOR_GPU || code == CUDA_ERROR_INVALID_IMAGE ||
         code == CUDA_ERROR_INVALID_SOURCE;
}

Failure jit_failure(const JitAttempt& attempt, CUresult code, const JitLog& log,
                    const device::Context& context) {
  const Failure failure = dispatch::driver_failure(attempt.function, code);
  std::string text = log.text();
  const std::string cure = advice(attempt, code, text, context);
  // The code's usual meaning would mislead: an undefined reference is CUDA_ERROR_UNKNOWN.
  const std::string cause =
      cure.empty() && text.empty()
          ? failure.message()
          : concat(attempt.function, " failed with ", describe_status(failure.status()).name, " (",
                   static_cast<int>(code), ")", cure);
  std::string message = concat("cannot ", attempt.action, ": ", cause);
  return {failure.status(), std::move(message), std::move(text)};
}

std::optional<std::string> relabelled_ptx(std::string_view ptx, std::string_view log) {
  constexpr std::string_view mark = "current version is '";
  const std::size_t found = log.find(mark);
  if (found == std::string_view::npos) return std::nullopt;
  std::string_view known = log.substr(found + mark.size());
  known = known.substr(0, known.find('\''));
  const std::string_view own = ptx_version(ptx);
  const auto major_of = [](std::string_view version) {
    return version.substr(0, version.find('.'));
  };
  if (own.empty() || major_of(own) != major_of(known)) return std::nullopt;
  return std::string(ptx).replace(static_cast<std::size_t>(own.data() - ptx.data()), own.size(),
                                  known);
}

Result<std::string> arch_of(const device::Context& context) {
  HITCH_LET(capability, device::compute_capability(context.device));
  return concat("sm_", capability);
}

}  // namespace hitch
