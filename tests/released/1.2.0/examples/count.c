#include <cuhitch/cuhitch.h>
#include <stdio.h>
int main(void) {
  int32_t count = 0;
  if (cuhitch_device_count(&count) != 0) {
    printf("No GPU: %s\n", cuhitch_last_error());
    return 0;
  }
  printf("GPUs: %d\n", (int)count);
  return 0;
}
