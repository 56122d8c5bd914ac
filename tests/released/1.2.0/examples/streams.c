#include <cuhitch/cuhitch.h>
#include <stdio.h>
int main(void) {
  const char sent[] = "there and back";
  char received[sizeof sent] = "";
  cuhitch_device_info info = {.struct_size = sizeof info};
  cuhitch_stream stream = 0;
  cuhitch_buffer buffer = 0;
  const int failed = cuhitch_device_get_info(0, &info) ||
                     cuhitch_stream_create(CUHITCH_STREAM_NON_BLOCKING, 0, &stream) ||
                     cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, sizeof sent, 0, &buffer) ||
                     cuhitch_buffer_write_async(buffer, 0, sent, sizeof sent, stream) ||
                     cuhitch_buffer_read_async(buffer, 0, received, sizeof received, stream) ||
                     cuhitch_stream_synchronize(stream);
  if (failed) fprintf(stderr, "%s\n", cuhitch_last_error());
  if (!failed) printf("%s: %s\n", info.name, received);
  cuhitch_buffer_destroy(buffer);
  cuhitch_stream_destroy(stream);
  return failed;
}
