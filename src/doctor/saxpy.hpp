// The doctor's trial kernel. It goes through the flat API, as a program's would.
#pragma once

#include <cuhitch/program.h>

#include <string>

#include "status/result.hpp"

namespace hitch::doctor {

// The failure of a flat call that has just returned this status.
Result<> flat(cuhitch_status status);

// A handle that is destroyed with its scope.
template <cuhitch_status (*destroy)(std::uint64_t)>
struct Scoped {
  Scoped() = default;
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { destroy(handle); }

  std::uint64_t handle = 0;
};

// Each step says what it did.
class Saxpy {
 public:
  // For the thread's device if `arch` is null.
  Result<std::string> compile(const char* arch);
  // Runs it on the thread's device, and checks every number.
  [[nodiscard]] Result<std::string> run() const;

 private:
  Scoped<cuhitch_program_destroy> program_;
};

// Compiles a source that includes one of CUDA's own headers.
Result<std::string> compile_with_header(const char* header, const char* arch);

}  // namespace hitch::doctor
