// The driver's compiler and linker: their logs, and what their refusals mean.
#pragma once

#include <cuda.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "context/context.hpp"
#include "status/result.hpp"

namespace hitch {

// The options that make the driver write its logs. A linker writes to them until it is destroyed.
class JitLog {
 public:
  JitLog();
  JitLog(const JitLog&) = delete;
  JitLog& operator=(const JitLog&) = delete;
  ~JitLog() = default;

  static constexpr unsigned option_count = 4;
  CUjit_option* options() { return options_.data(); }
  void** values() { return values_.data(); }

  // The errors, then the warnings.
  [[nodiscard]] std::string text() const;

 private:
  std::string errors_;
  std::string notes_;
  std::array<CUjit_option, option_count> options_;
  std::array<void*, option_count> values_;
};

// True if the driver turned down this cubin in particular, so that PTX may do instead.
bool is_unusable_cubin(CUresult code);

struct JitAttempt {
  // Such as "load k.ptx".
  std::string action;
  const char* function;
  std::string_view image;
};

// The driver's failure with the log and, where there is some, advice.
[[gnu::cold]] Failure jit_failure(const JitAttempt& attempt, CUresult code, const JitLog& log,
                                  const device::Context& context);

// The PTX under the version that the driver's log names as its own, if the log says that the PTX
// is too new and only the minor version differs.
std::optional<std::string> relabelled_ptx(std::string_view ptx, std::string_view log);

// Such as "sm_90".
Result<std::string> arch_of(const device::Context& context);

}  // namespace hitch
