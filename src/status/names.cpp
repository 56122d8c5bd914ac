#include "status/codes.hpp"

namespace hitch {
namespace {

struct Code {
  std::int32_t domain;
  std::int32_t code;
  // The message is the name in plain words, for codes that have no row below.
  StatusText text;
};

constexpr Code codes[] = {
#include "api/error_names.inc"
};

struct Message {
  std::int32_t domain;
  std::int32_t code;
  const char* text;
};

// The driver and the runtime share most numbers. The first row that fits is used.
constexpr std::int32_t both = 0;
constexpr std::int32_t driver = CUHITCH_DOMAIN_DRIVER;
constexpr std::int32_t runtime = CUHITCH_DOMAIN_RUNTIME;
constexpr std::int32_t nvrtc = CUHITCH_DOMAIN_NVRTC;

// clang-format off
constexpr Message messages[] = {
    {both, 0, "no error"},
    {both, 1, "an argument is not valid; check pointers, sizes and flags"},
    {both, 2, "there is not enough memory; free some, empty the caches of other libraries in this process, or ask for less; nvidia-smi shows what other processes use"},
    {driver, 3, "the driver is not initialised; call cuInit first, and do not use CUDA in a child forked after it"},
    {both, 3, "CUDA could not start; run `cuhitch doctor`, and do not use CUDA in a child forked after its first use"},
    {both, 4, "CUDA is shutting down; make the call before the process starts to exit"},
    {both, 9, "the GPU cannot launch that grid, block or amount of shared memory; check them against the device's limits"},
    {both, 34, "the driver that was loaded is the toolkit's stub, which is only for linking; take the stubs folder off the library path"},
    {both, 35, "the NVIDIA driver is missing, or too old for this CUDA runtime; install a newer driver or use an older runtime"},
    {both, 36, "this call needs a newer NVIDIA driver; update it"},
    {both, 46, "the GPU is busy or reserved; check its compute mode and its other users with nvidia-smi"},
    {both, 98, "that is not a kernel, or it was not built for this GPU"},
    {both, 100, "no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES, and that a container was given the GPU"},
    {both, 101, "there is no GPU with that number; ask for the count of devices"},
    {both, 200, "the device code is damaged or of an unknown kind; build it again"},
    {both, 201, "this thread has no valid context; choose a device or make a context current first"},
    {both, 209, "the device code was built for other GPUs; build it for this one, or include PTX"},
    {both, 214, "the GPU's memory has a fault that cannot be corrected; reset the GPU, and have it checked if this recurs"},
    {both, 217, "these two GPUs cannot reach each other's memory; copy through the host"},
    {both, 218, "the driver could not compile the PTX; its log says why"},
    {both, 221, "the driver's PTX compiler is missing; install the whole driver, or load a cubin"},
    {both, 222, "the PTX is newer than the driver; update the driver, or compile to a cubin or with an older CUDA"},
    {both, 301, "the file was not found"},
    {both, 302, "the installed CUDA lacks this function; cuhitch_last_error() says which version has it"},
    {both, 303, "a CUDA library could not be loaded; `cuhitch doctor` says why"},
    {both, 304, "a call to the operating system failed; check the permissions of /dev/nvidia* and any sandbox"},
    {both, 400, "the handle is not valid here; it may be destroyed, or belong to another context"},
    {both, 500, "nothing has that name; a C++ kernel needs extern \"C\" or its mangled name"},
    {both, 600, "the work has not finished yet"},
    {both, 700, "a kernel touched memory that it does not own, and the context is now unusable; find the place with compute-sanitizer"},
    {both, 701, "the launch needs more registers or shared memory than the GPU has; use fewer threads in a block"},
    {both, 702, "a kernel ran past the display's time limit, and the context is now unusable; split the work"},
    {both, 709, "the context was destroyed or reset; create its objects again"},
    {both, 710, "an assert failed in a kernel, and the context is now unusable; its text is on standard error"},
    {both, 712, "that host memory is already registered"},
    {both, 713, "that host memory is not registered"},
    {both, 714, "a kernel overran its stack, and the context is now unusable; recurse less or raise the stack limit"},
    {both, 715, "a kernel ran an illegal instruction, and the context is now unusable"},
    {both, 716, "a kernel used a misaligned address, and the context is now unusable; check pointer casts and offsets"},
    {both, 719, "a kernel crashed, and the context is now unusable; find the place with compute-sanitizer"},
    {both, 800, "the call is not permitted here; a stream callback, for one, may not call CUDA"},
    {both, 801, "this GPU, system or CUDA version does not support that"},
    {both, 802, "the system is not ready; on a machine with NVSwitch, start the fabric manager"},
    {both, 803, "the driver's library and its kernel module are of different versions; reboot after a driver update"},
    {both, 804, "this GPU cannot use the forward-compatibility driver; take the compat folder off the library path"},
    {both, 900, "that call is not allowed while a stream is being captured; make it before or after the capture"},
    {both, 901, "an earlier error spoiled the capture; end it and start again"},
    {both, 999, "the driver failed without saying why; see the system log, and reload the driver or reboot"},
    {nvrtc, 0, "no error"},
    {nvrtc, 1, "the compiler ran out of host memory"},
    {nvrtc, 3, "an argument is not valid"},
    {nvrtc, 4, "the program handle is not valid"},
    {nvrtc, 5, "this NVRTC does not know an option or an architecture; its log says which"},
    {nvrtc, 6, "the source does not compile; the log says why"},
    {nvrtc, 7, "NVRTC could not load its builtins; put the nvrtc-builtins library of the same release beside it"},
    {nvrtc, 8, "names must be added before the program is compiled"},
    {nvrtc, 9, "lowered names exist only after the program is compiled"},
    {nvrtc, 10, "that name was not added to the program, or names nothing in it"},
    {nvrtc, 11, "NVRTC failed inside, or it or this function is not installed; cuhitch_last_error() says which"},
};
// clang-format on

const char* written_message(std::int32_t domain, std::int32_t code) {
  for (const Message& message : messages) {
    const bool fits = message.domain == domain ||
                      (message.domain == both && (domain == driver || domain == runtime));
    if (fits && message.code == code) return message.text;
  }
  return nullptr;
}

}  // namespace

StatusText describe_nvidia_code(std::int32_t domain, std::int32_t code) noexcept {
  for (const Code& known : codes) {
    if (known.domain != domain || known.code != code) continue;
    const char* message = written_message(domain, code);
    return {known.text.name, message != nullptr ? message : known.text.message};
  }
  return {nullptr, nullptr};
}

}  // namespace hitch
