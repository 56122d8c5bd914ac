#ifndef CUHITCH_KERNEL_H
#define CUHITCH_KERNEL_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
enum CUHITCH_INT32 {
  CUHITCH_PARAMETER_UNKNOWN = 0,
  CUHITCH_PARAMETER_SIGNED = 1,
  CUHITCH_PARAMETER_UNSIGNED = 2,
  CUHITCH_PARAMETER_INTEGER = 3,
  CUHITCH_PARAMETER_BOOL = 4,
  CUHITCH_PARAMETER_FLOAT = 5,
  CUHITCH_PARAMETER_BFLOAT16 = 6,
  CUHITCH_PARAMETER_POINTER = 7,
  CUHITCH_PARAMETER_STRUCT = 8,
  CUHITCH_PARAMETER_SPAN = 9,
  CUHITCH_PARAMETER_MDSPAN = 10
};
enum CUHITCH_INT32 {
  CUHITCH_LAYOUT_UNKNOWN = 0,
  CUHITCH_LAYOUT_RIGHT = 1,
  CUHITCH_LAYOUT_LEFT = 2,
  CUHITCH_LAYOUT_STRIDE = 3
};
enum CUHITCH_INT32 {
  CUHITCH_ARGUMENT_SIGNED = 1,
  CUHITCH_ARGUMENT_UNSIGNED = 2,
  CUHITCH_ARGUMENT_BOOL = 3,
  CUHITCH_ARGUMENT_FLOAT = 4,
  CUHITCH_ARGUMENT_POINTER = 5,
  CUHITCH_ARGUMENT_BUFFER = 6,
  CUHITCH_ARGUMENT_BYTES = 7,
  CUHITCH_ARGUMENT_ARRAY = 8
};
enum {
  CUHITCH_ARRAY_READ_ONLY = 1,
  CUHITCH_ARRAY_STRIDED = 2,
  CUHITCH_ARRAY_WRAPPED = 4
};
enum CUHITCH_INT32 {
  CUHITCH_HOME_NONE = 0,
  CUHITCH_HOME_STREAM = 1,
  CUHITCH_HOME_FRAMEWORK = 2
};
enum {
  CUHITCH_CONFIG_NATIVE_STREAM = 1,
  CUHITCH_CONFIG_STRIDED = 2,
  CUHITCH_CONFIG_BARE_NUMBERS = 4,
  CUHITCH_CONFIG_NO_WAIT = 8
};
enum CUHITCH_INT32 {
  CUHITCH_KERNEL_MAX_THREADS_PER_BLOCK = 0,
  CUHITCH_KERNEL_STATIC_SHARED_MEMORY = 1,
  CUHITCH_KERNEL_CONSTANT_MEMORY = 2,
  CUHITCH_KERNEL_LOCAL_MEMORY = 3,
  CUHITCH_KERNEL_REGISTERS = 4,
  CUHITCH_KERNEL_PTX_VERSION = 5,
  CUHITCH_KERNEL_BINARY_VERSION = 6,
  CUHITCH_KERNEL_MAX_DYNAMIC_SHARED_MEMORY = 8,
  CUHITCH_KERNEL_PREFERRED_SHARED_CARVEOUT = 9
};
enum CUHITCH_INT32 {
  CUHITCH_ELEMENT_UNKNOWN = 0,
  CUHITCH_ELEMENT_BOOL = 1,
  CUHITCH_ELEMENT_INT8 = 2,
  CUHITCH_ELEMENT_INT16 = 3,
  CUHITCH_ELEMENT_INT32 = 4,
  CUHITCH_ELEMENT_INT64 = 5,
  CUHITCH_ELEMENT_UINT8 = 6,
  CUHITCH_ELEMENT_UINT16 = 7,
  CUHITCH_ELEMENT_UINT32 = 8,
  CUHITCH_ELEMENT_UINT64 = 9,
  CUHITCH_ELEMENT_FLOAT16 = 10,
  CUHITCH_ELEMENT_BFLOAT16 = 11,
  CUHITCH_ELEMENT_FLOAT32 = 12,
  CUHITCH_ELEMENT_FLOAT64 = 13,
  CUHITCH_ELEMENT_COMPLEX32 = 14,
  CUHITCH_ELEMENT_COMPLEX64 = 15,
  CUHITCH_ELEMENT_COMPLEX128 = 16,
  CUHITCH_ELEMENT_FLOAT8_E4M3 = 17,
  CUHITCH_ELEMENT_FLOAT8_E5M2 = 18,
  CUHITCH_ELEMENT_OTHER = 19
};
enum CUHITCH_INT32 {
  CUHITCH_ACCESS_UNKNOWN = 0,
  CUHITCH_ACCESS_READ_ONLY = 1,
  CUHITCH_ACCESS_WRITABLE = 2
};
enum CUHITCH_INT32 {
  CUHITCH_LAUNCH_CLUSTER = 1,
  CUHITCH_LAUNCH_COOPERATIVE = 2,
  CUHITCH_LAUNCH_DEPENDENT = 3
};
typedef struct cuhitch_parameter_info {
  uint32_t struct_size;
  int32_t kind;
  uint32_t size;
  uint32_t offset;
  int32_t element_type;
  int32_t access;
  uint64_t accepted_elements;
  int32_t layout;
  uint32_t rank;
  uint64_t may_hold_address;
} cuhitch_parameter_info;
typedef union cuhitch_value {
  int64_t as_signed;
  uint64_t as_unsigned;
  double as_float;
  const void* as_pointer;
  cuhitch_buffer as_buffer;
} cuhitch_value;
typedef struct cuhitch_argument {
  uint32_t struct_size;
  int32_t kind;
  cuhitch_value value;
  uint64_t size;
} cuhitch_argument;
typedef struct cuhitch_array {
  uint32_t struct_size;
  int32_t element_type;
  uint32_t flags;
  int32_t device;
  cuhitch_buffer buffer;
  const void* address;
  uint64_t size;
  void* home;
  uint64_t owner;
  int32_t home_kind;
  int32_t is_kept;
  uint64_t rank;
  const int64_t* shape;
  const int64_t* strides;
} cuhitch_array;
typedef struct cuhitch_launch_attribute {
  uint32_t struct_size;
  int32_t id;
  uint64_t values[3];
} cuhitch_launch_attribute;
typedef struct cuhitch_launch_config {
  uint32_t struct_size;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_memory;
  cuhitch_stream stream;
  const cuhitch_launch_attribute* attributes;
  uint64_t attribute_count;
  uint64_t flags;
  uint64_t keeper;
  void* const* framework_streams;
  uint64_t framework_stream_count;
} cuhitch_launch_config;
CUHITCH_API cuhitch_status cuhitch_kernel_destroy(cuhitch_kernel kernel);
CUHITCH_API cuhitch_status cuhitch_kernel_get_native(cuhitch_kernel kernel, void** native);
CUHITCH_API cuhitch_status cuhitch_kernel_get_parameter_count(cuhitch_kernel kernel,
                                                              int32_t* count);
CUHITCH_API cuhitch_status cuhitch_kernel_get_parameter_info(cuhitch_kernel kernel, int32_t index,
                                                             cuhitch_parameter_info* info);
CUHITCH_API cuhitch_status cuhitch_kernel_check_array(cuhitch_kernel kernel, int32_t index,
                                                      int32_t element_type, int32_t read_only);
CUHITCH_API cuhitch_status cuhitch_check_copy(int32_t target_type, int32_t source_type);
CUHITCH_API cuhitch_status cuhitch_kernel_get_attribute(cuhitch_kernel kernel, int32_t attribute,
                                                        int32_t* value);
CUHITCH_API cuhitch_status cuhitch_kernel_set_attribute(cuhitch_kernel kernel, int32_t attribute,
                                                        int32_t value);
CUHITCH_API cuhitch_status cuhitch_kernel_suggest_block_size(cuhitch_kernel kernel,
                                                             uint32_t shared_memory,
                                                             uint32_t* block_size,
                                                             uint32_t* min_grid_size);
CUHITCH_API cuhitch_status cuhitch_kernel_launch(cuhitch_kernel kernel,
                                                 const cuhitch_launch_config* config,
                                                 const cuhitch_argument* arguments,
                                                 uint64_t argument_count);
CUHITCH_API cuhitch_status cuhitch_kernel_launch_unchecked(cuhitch_kernel kernel,
                                                           const cuhitch_launch_config* config,
                                                           void* const* values);
CUHITCH_END_DECLARATIONS
#endif
