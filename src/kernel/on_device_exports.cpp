#include <cuhitch/on_device.h>

#include "context/context.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

namespace {

// `create` is a flat call, whose own name stands in its error.
template <class Create>
cuhitch_status on_device(const char* call, int32_t device, uint64_t* output, const Create& create) {
  cuhitch_status created = CUHITCH_OK;
  const cuhitch_status entered = hitch::guard(call, [&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(output, "the output"));
    return hitch::device::as_thread_of(device, [&] {
      created = create();
      return hitch::Result<>();
    });
  });
  return entered != CUHITCH_OK ? entered : created;
}

}  // namespace

cuhitch_status cuhitch_buffer_create_on(int32_t device, int32_t kind, uint64_t size, uint32_t flags,
                                        cuhitch_buffer* buffer) {
  return on_device(__func__, device, buffer,
                   [&] { return cuhitch_buffer_create(kind, size, flags, buffer); });
}

cuhitch_status cuhitch_buffer_register_on(int32_t device, void* host, uint64_t size, uint32_t flags,
                                          cuhitch_buffer* buffer) {
  return on_device(__func__, device, buffer,
                   [&] { return cuhitch_buffer_register(host, size, flags, buffer); });
}

cuhitch_status cuhitch_stream_create_on(int32_t device, uint32_t flags, int32_t priority,
                                        cuhitch_stream* stream) {
  return on_device(__func__, device, stream,
                   [&] { return cuhitch_stream_create(flags, priority, stream); });
}

cuhitch_status cuhitch_stream_wrap_on(int32_t device, void* native, cuhitch_stream* stream) {
  return on_device(__func__, device, stream, [&] { return cuhitch_stream_wrap(native, stream); });
}

cuhitch_status cuhitch_event_create_on(int32_t device, uint32_t flags, cuhitch_event* event) {
  return on_device(__func__, device, event, [&] { return cuhitch_event_create(flags, event); });
}

cuhitch_status cuhitch_linker_create_on(int32_t device, cuhitch_linker* linker) {
  return on_device(__func__, device, linker, [&] { return cuhitch_linker_create(linker); });
}

cuhitch_status cuhitch_module_load_program_on(int32_t device, cuhitch_program program,
                                              cuhitch_module* module) {
  return on_device(__func__, device, module,
                   [&] { return cuhitch_module_load_program(program, module); });
}

cuhitch_status cuhitch_module_load_image_on(int32_t device, const void* image, uint64_t image_size,
                                            cuhitch_module* module) {
  return on_device(__func__, device, module,
                   [&] { return cuhitch_module_load_image(image, image_size, module); });
}

cuhitch_status cuhitch_module_load_file_on(int32_t device, const char* path,
                                           cuhitch_module* module) {
  return on_device(__func__, device, module,
                   [&] { return cuhitch_module_load_file(path, module); });
}
