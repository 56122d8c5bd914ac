/* A made-up cudart 14: cudaMemGetInfo fills a struct, cudaDeviceSynchronize is not declared,
   and cudaGetAnswer is new. */
#include <stddef.h>

#ifndef MADE_UP_VERSION
#define MADE_UP_VERSION 14000
#endif

struct cudaMemInfo {
  size_t total;
  size_t free;
};

int cudaRuntimeGetVersion(int* version) {
  *version = MADE_UP_VERSION;
  return 0;
}

int cudaInitDevice(int device, unsigned int device_flags, unsigned int flags) {
  return device != 0 || device_flags != 0 || flags != 0;
}

int cudaGetLastError(void) {
  return 0;
}

int cudaMemGetInfo(struct cudaMemInfo* info) {
  info->total = 900;
  info->free = 400;
  return 0;
}

/* The overlay has the last word over a symbol that is left behind. */
int cudaDeviceSynchronize(void) {
  return 0;
}

int cudaGetAnswer(int* answer) {
  *answer = 42;
  return 0;
}
