#include <stddef.h>

int cudnnCreate(void** handle) {
  *handle = NULL;
  return 0;
}

size_t cudnnGetVersion(void) {
  return MAJOR;
}

void cudnnGetLastErrorString(char* text, size_t size) {
  if (size != 0) *text = 0;
}

__attribute__((weak)) void while_cudnn_loads(void);

/* The loader asks this first, and then for the version. */
size_t cudnnGetCudartVersion(void) {
  if (while_cudnn_loads) while_cudnn_loads();
  return 12000;
}

int cudnnGetProperty(int which, int* value) {
  *value = which == 0 ? MAJOR : 1;
  return 0;
}
