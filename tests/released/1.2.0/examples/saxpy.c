#include <cuhitch/cuhitch.h>
#include <stdio.h>
static const char source[] =
    "extern \"C\" __global__ void saxpy(float a, const float* x, float* y, int n) {\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (i < n) y[i] += a * x[i];\n"
    "}\n";
int main(void) {
  float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
  cuhitch_program program = 0;
  cuhitch_module module = 0;
  cuhitch_kernel saxpy = 0;
  cuhitch_argument args[] = {{sizeof *args, CUHITCH_ARGUMENT_FLOAT, {.as_float = 2.0}, 0},
                             {sizeof *args, CUHITCH_ARGUMENT_BUFFER, {0}, 0},
                             {sizeof *args, CUHITCH_ARGUMENT_BUFFER, {0}, 0},
                             {sizeof *args, CUHITCH_ARGUMENT_SIGNED, {.as_signed = 4}, 0}};
  cuhitch_buffer* device_x = &args[1].value.as_buffer;
  cuhitch_buffer* device_y = &args[2].value.as_buffer;
  const cuhitch_launch_config config = {
      .struct_size = sizeof config, .grid = {1, 1, 1}, .block = {256, 1, 1}};
  const int failed = cuhitch_program_compile(source, sizeof source - 1, NULL, &program) ||
                     cuhitch_module_load_program(program, &module) ||
                     cuhitch_module_get_kernel(module, "saxpy", &saxpy) ||
                     cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, sizeof x, 0, device_x) ||
                     cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, sizeof y, 0, device_y) ||
                     cuhitch_buffer_write(*device_x, 0, x, sizeof x) ||
                     cuhitch_buffer_write(*device_y, 0, y, sizeof y) ||
                     cuhitch_kernel_launch(saxpy, &config, args, 4) ||
                     cuhitch_buffer_read(*device_y, 0, y, sizeof y);
  if (failed) fprintf(stderr, "%s\n", cuhitch_last_error());
  if (!failed) printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  cuhitch_buffer_destroy(*device_x);
  cuhitch_buffer_destroy(*device_y);
  cuhitch_kernel_destroy(saxpy);
  cuhitch_module_destroy(module);
  cuhitch_program_destroy(program);
  return failed;
}
