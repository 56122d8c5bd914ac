#include "doctor/saxpy.hpp"

#include <cuhitch/cuhitch.h>

#include <array>
#include <vector>

namespace hitch::doctor {
namespace {

constexpr std::string_view saxpy_source = R"(
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
)";

// Not a multiple of the block, so that the bound in the kernel counts. Every value is a whole
// number that a float holds exactly.
constexpr std::uint32_t count = 1000;
constexpr std::uint32_t block = 256;
constexpr float factor = 3;

using Buffer = Scoped<cuhitch_buffer_destroy>;

// A cached kernel would prove nothing about NVRTC.
Result<> compile_afresh(std::string_view source, const char* arch, cuhitch_program& program) {
  cuhitch_compile_settings settings{};
  settings.struct_size = sizeof settings;
  settings.flags = CUHITCH_COMPILE_NO_CACHE;
  settings.name = "doctor.cu";
  settings.arch = arch;
  return flat(cuhitch_program_compile(source.data(), source.size(), &settings, &program));
}

Result<> upload(const std::vector<float>& values, Buffer& buffer) {
  const std::uint64_t size = values.size() * sizeof(float);
  HITCH_TRY(flat(cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, size, 0, &buffer.handle)));
  return flat(cuhitch_buffer_write(buffer.handle, 0, values.data(), size));
}

Result<> launch(cuhitch_program program, const Buffer& x, const Buffer& y) {
  Scoped<cuhitch_module_destroy> module;
  Scoped<cuhitch_kernel_destroy> kernel;
  HITCH_TRY(flat(cuhitch_module_load_program(program, &module.handle)));
  HITCH_TRY(flat(cuhitch_module_get_kernel(module.handle, "saxpy", &kernel.handle)));
  constexpr std::uint32_t size = sizeof(cuhitch_argument);
  const std::array<cuhitch_argument, 4> arguments{{
      {size, CUHITCH_ARGUMENT_FLOAT, {.as_float = factor}, 0},
      {size, CUHITCH_ARGUMENT_BUFFER, {.as_buffer = x.handle}, 0},
      {size, CUHITCH_ARGUMENT_BUFFER, {.as_buffer = y.handle}, 0},
      {size, CUHITCH_ARGUMENT_SIGNED, {.as_signed = count}, 0},
  }};
  const cuhitch_launch_config config{sizeof config,
                                     {(count + block - 1) / block, 1, 1},
                                     {block, 1, 1},
                                     0,
                                     0,
                                     nullptr,
                                     0,
                                     0,
                                     0,
                                     nullptr,
                                     0};
  return flat(cuhitch_kernel_launch(kernel.handle, &config, arguments.data(), arguments.size()));
}

}  // namespace

Result<> flat(cuhitch_status status) {
  if (status == CUHITCH_OK) return {};
  return Failure(status, cuhitch_last_error());
}

Result<std::string> Saxpy::compile(const char* arch) {
  HITCH_TRY(compile_afresh(saxpy_source, arch, program_.handle));
  cuhitch_program_info info{};
  info.struct_size = sizeof info;
  HITCH_TRY(flat(cuhitch_program_get_info(program_.handle, &info)));
  return concat("saxpy for ", info.arch, ", with NVRTC ", info.nvrtc_major, ".", info.nvrtc_minor);
}

Result<std::string> Saxpy::run() const {
  std::vector<float> x(count);
  std::vector<float> y(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    x[index] = static_cast<float>(index + 1);
    y[index] = static_cast<float>(2 * index);
  }
  Buffer device_x;
  Buffer device_y;
  HITCH_TRY(upload(x, device_x));
  HITCH_TRY(upload(y, device_y));
  HITCH_TRY(launch(program_.handle, device_x, device_y));
  std::vector<float> result(count);
  HITCH_TRY(flat(cuhitch_buffer_read(device_y.handle, 0, result.data(), count * sizeof(float))));
  for (std::uint32_t index = 0; index < count; ++index) {
    if (result[index] != (factor * x[index]) + y[index]) {
      return fail(CUHITCH_ERROR_INTERNAL, "saxpy ran, but its result ", index, " is wrong");
    }
  }
  return concat("saxpy on device 0, all ", count, " results right");
}

Result<std::string> compile_with_header(const char* header, const char* arch) {
  Scoped<cuhitch_program_destroy> program;
  HITCH_TRY(compile_afresh(concat("#include <", header, ">\n"), arch, program.handle));
  return concat(header, " compiles");
}

}  // namespace hitch::doctor
