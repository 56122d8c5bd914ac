#ifndef CUHITCH_BUFFER_H
#define CUHITCH_BUFFER_H
#include <cuhitch/memory.h>
CUHITCH_BEGIN_DECLARATIONS
enum {
  CUHITCH_PINNED_PORTABLE = 1,
  CUHITCH_PINNED_MAPPED = 2,
  CUHITCH_PINNED_WRITE_COMBINED = 4
};
enum {
  CUHITCH_DLPACK_READ_ONLY = 1,
  CUHITCH_DLPACK_UNVERSIONED = 2,
  CUHITCH_DLPACK_CPU = 4
};
typedef struct cuhitch_buffer_info {
  uint32_t struct_size;
  int32_t kind;
  int32_t device;
  void* device_address;
  void* host_address;
  uint64_t size;
} cuhitch_buffer_info;
CUHITCH_API cuhitch_status cuhitch_buffer_create(int32_t kind, uint64_t size, uint32_t flags,
                                                 cuhitch_buffer* buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_create_async(cuhitch_pool pool, uint64_t size,
                                                       cuhitch_stream stream,
                                                       cuhitch_buffer* buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_register(void* host, uint64_t size, uint32_t flags,
                                                   cuhitch_buffer* buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_wrap(void* address, uint64_t size,
                                               cuhitch_buffer* buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_view(cuhitch_buffer buffer, uint64_t offset,
                                               uint64_t size, cuhitch_buffer* view);
CUHITCH_API cuhitch_status cuhitch_buffer_lend(cuhitch_buffer buffer, cuhitch_buffer* loan);
CUHITCH_API cuhitch_status cuhitch_buffer_export_dlpack(cuhitch_buffer buffer, int32_t element_type,
                                                        const int64_t* shape, uint32_t rank,
                                                        uint32_t flags, void** tensor);
CUHITCH_API cuhitch_status cuhitch_dlpack_get_capsule_destructor(void* is_valid, void* get_pointer,
                                                                 void** destructor);
CUHITCH_API cuhitch_status cuhitch_buffer_destroy(cuhitch_buffer buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_destroy_async(cuhitch_buffer buffer,
                                                        cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_buffer_get_info(cuhitch_buffer buffer,
                                                   cuhitch_buffer_info* info);
CUHITCH_API cuhitch_status cuhitch_buffer_describe(cuhitch_buffer buffer,
                                                   cuhitch_buffer_info* info);
CUHITCH_API cuhitch_status cuhitch_buffer_synchronize(cuhitch_buffer buffer);
CUHITCH_API cuhitch_status cuhitch_buffer_write(cuhitch_buffer buffer, uint64_t offset,
                                                const void* host, uint64_t size);
CUHITCH_API cuhitch_status cuhitch_buffer_read(cuhitch_buffer buffer, uint64_t offset, void* host,
                                               uint64_t size);
CUHITCH_API cuhitch_status cuhitch_buffer_copy(cuhitch_buffer buffer, uint64_t offset,
                                               cuhitch_buffer source, uint64_t source_offset,
                                               uint64_t size);
CUHITCH_API cuhitch_status cuhitch_buffer_fill(cuhitch_buffer buffer, uint64_t offset,
                                               uint8_t value, uint64_t size);
CUHITCH_API cuhitch_status cuhitch_buffer_write_async(cuhitch_buffer buffer, uint64_t offset,
                                                      const void* host, uint64_t size,
                                                      cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_buffer_read_async(cuhitch_buffer buffer, uint64_t offset,
                                                     void* host, uint64_t size,
                                                     cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_buffer_copy_async(cuhitch_buffer buffer, uint64_t offset,
                                                     cuhitch_buffer source, uint64_t source_offset,
                                                     uint64_t size, cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_buffer_fill_async(cuhitch_buffer buffer, uint64_t offset,
                                                     uint8_t value, uint64_t size,
                                                     cuhitch_stream stream);
CUHITCH_END_DECLARATIONS
#endif
