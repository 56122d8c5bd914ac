#include <cuhitch/cuhitch.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  const char* source = "template <class T> __global__ void twice(T* x) { x[threadIdx.x] *= 2; }";
  const char* names[] = {"twice<float>"};
  cuhitch_compile_settings settings = {.struct_size = sizeof settings,
                                       .name = "twice.cu",
                                       .arch = "sm_80",
                                       .names = names,
                                       .name_count = 1};
  cuhitch_program program = 0;
  char symbol[64];
  uint64_t size = 0;
  if (cuhitch_program_compile(source, strlen(source), &settings, &program) ||
      cuhitch_program_get_lowered_name(program, names[0], symbol, sizeof symbol, &size)) {
    fprintf(stderr, "%s\n", cuhitch_last_error());
    return 1;
  }
  puts(symbol);
  cuhitch_program_destroy(program);
  return 0;
}
