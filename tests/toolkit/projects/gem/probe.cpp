#include <cuda.h>
#include <cuhitch/cuhitch.h>
#include <ruby.h>

int answer_of_a_kernel();

namespace {

VALUE answer(VALUE /*self*/) {
  return INT2NUM(answer_of_a_kernel());
}

// By the driver's API, and by the flat one.
VALUE counts(VALUE /*self*/) {
  int by_driver = 0;
  int32_t by_flat = 0;
  if (cuInit(0) == CUDA_SUCCESS) cuDeviceGetCount(&by_driver);
  cuhitch_device_count(&by_flat);
  return rb_assoc_new(INT2NUM(by_driver), INT2NUM(by_flat));
}

}  // namespace

extern "C" void Init_probe() {
  rb_define_global_function("answer", answer, 0);
  rb_define_global_function("counts", counts, 0);
}
