#include "status/codes.hpp"

#include <array>

namespace hitch {
namespace {

struct OwnStatus {
  cuhitch_status status;
  StatusText text;
};

// clang-format off
#define HITCH_STATUS(name, message) OwnStatus{name, {#name, message}}
constexpr std::array own_statuses{
    HITCH_STATUS(CUHITCH_OK, "no error"),
    HITCH_STATUS(CUHITCH_ERROR_INVALID_ARGUMENT, "an argument is not valid"),
    HITCH_STATUS(CUHITCH_ERROR_INVALID_HANDLE, "the handle is destroyed, made up or of another kind"),
    HITCH_STATUS(CUHITCH_ERROR_OUT_OF_RANGE, "a value or a range is out of bounds"),
    HITCH_STATUS(CUHITCH_ERROR_WRONG_TYPE, "an argument does not suit the kernel's parameter"),
    HITCH_STATUS(CUHITCH_ERROR_OUTPUT_TOO_SMALL, "the output has too little room; ask for the size first"),
    HITCH_STATUS(CUHITCH_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory"),
    HITCH_STATUS(CUHITCH_ERROR_LIBRARY_NOT_FOUND, "a CUDA library is missing or unusable; `cuhitch doctor` says why"),
    HITCH_STATUS(CUHITCH_ERROR_FUNCTION_NOT_FOUND, "the installed CUDA lacks this function; a newer one is needed"),
    HITCH_STATUS(CUHITCH_ERROR_NAME_NOT_FOUND, "the device code has nothing of that name"),
    HITCH_STATUS(CUHITCH_ERROR_ALREADY_LOADED, "the library is already loaded; configure the search before the first use"),
    HITCH_STATUS(CUHITCH_ERROR_CONTEXT_LOST, "the object's context was reset or destroyed; create the object again"),
    HITCH_STATUS(CUHITCH_ERROR_FORKED, "CUDA was in use before this process was forked; fork first, or start a new program"),
    HITCH_STATUS(CUHITCH_ERROR_EXITING, "the process is exiting"),
    HITCH_STATUS(CUHITCH_ERROR_INVALID_STATE, "the object cannot do that in its present state"),
    HITCH_STATUS(CUHITCH_ERROR_INVALID_SOURCE, "the source is not text that can be compiled"),
    HITCH_STATUS(CUHITCH_ERROR_INVALID_IMAGE, "the device code is damaged, cut short or of another kind"),
    HITCH_STATUS(CUHITCH_ERROR_UNSUPPORTED_ARCH, "no installed NVRTC compiles for that architecture"),
    HITCH_STATUS(CUHITCH_ERROR_TOO_LARGE, "an input is past a size limit"),
    HITCH_STATUS(CUHITCH_ERROR_FILE, "a file could not be read, written or removed"),
    HITCH_STATUS(CUHITCH_ERROR_INTERNAL, "cuhitch met a fault that it did not expect"),
    HITCH_STATUS(CUHITCH_ERROR_WOULD_BLOCK, "the call might have waited, and did nothing"),
};
#undef HITCH_STATUS
// clang-format on

}  // namespace

StatusText describe_status(cuhitch_status status) noexcept {
  for (const OwnStatus& own : own_statuses) {
    if (own.status == status) return own.text;
  }
  const StatusText text = describe_nvidia_code(domain_of(status), code_of(status));
  if (text.name != nullptr) return text;
  return {"unknown status", "no release that cuhitch knows has this code"};
}

}  // namespace hitch
