#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.h>
#include <ruby.h>

/* Doubler.twice(kernel, buffer): launches a kernel on a buffer that Ruby has made. */
static VALUE twice(VALUE self, VALUE kernel, VALUE buffer) {
  const uint32_t count = NUM2UINT(rb_funcall(buffer, rb_intern("size"), 0)) / sizeof(float);
  const cuhitch_launch_config config = {
      .struct_size = sizeof config, .grid = {(count / 256) + 1, 1, 1}, .block = {256, 1, 1}};
  const cuhitch_argument arguments[] = {
      {.struct_size = sizeof *arguments,
       .kind = CUHITCH_ARGUMENT_BUFFER,
       .value.as_buffer = NUM2ULL(rb_funcall(buffer, rb_intern("handle"), 0))},
      {.struct_size = sizeof *arguments,
       .kind = CUHITCH_ARGUMENT_UNSIGNED,
       .value.as_unsigned = count}};
  const cuhitch_kernel handle = NUM2ULL(rb_funcall(kernel, rb_intern("handle"), 0));
  if (cuhitch_kernel_launch(handle, &config, arguments, 2) != CUHITCH_OK) {
    rb_raise(rb_eRuntimeError, "%s", cuhitch_last_error());
  }
  return self;
}

/* Doubler.gpus: NVIDIA's own functions work too. */
static VALUE gpus(VALUE self) {
  (void)self;
  int count = 0;
  return INT2NUM(cudaGetDeviceCount(&count) == cudaSuccess ? count : 0);
}

void Init_native(void) {
  const VALUE doubler = rb_define_module("Doubler");
  rb_define_module_function(doubler, "twice", twice, 2);
  rb_define_module_function(doubler, "gpus", gpus, 0);
}
