/** @file
 * Kernels, their parameters, and launches that are checked against them. */
#ifndef CUHITCH_KERNEL_H
#define CUHITCH_KERNEL_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** What a kernel's parameter is. */
enum CUHITCH_INT32 {
  /** Only the size is known, as in a cubin from elsewhere. */
  CUHITCH_PARAMETER_UNKNOWN = 0,
  CUHITCH_PARAMETER_SIGNED = 1,
  CUHITCH_PARAMETER_UNSIGNED = 2,
  /** An integer of unknown sign, such as an enum. One of 8 bytes may also be a pointer. */
  CUHITCH_PARAMETER_INTEGER = 3,
  CUHITCH_PARAMETER_BOOL = 4,
  /** IEEE 754, of 2, 4 or 8 bytes. */
  CUHITCH_PARAMETER_FLOAT = 5,
  CUHITCH_PARAMETER_BFLOAT16 = 6,
  CUHITCH_PARAMETER_POINTER = 7,
  CUHITCH_PARAMETER_STRUCT = 8,
  /** A cuda::std::span, which takes an array or a buffer and receives its length. */
  CUHITCH_PARAMETER_SPAN = 9,
  /** A cuda::std::mdspan, which takes an array or a buffer and receives its shape and strides. */
  CUHITCH_PARAMETER_MDSPAN = 10
};

/** How a span or an mdspan finds its elements. */
enum CUHITCH_INT32 {
  /** The parameter is neither, or its compiler did not tell. It then takes no array. */
  CUHITCH_LAYOUT_UNKNOWN = 0,
  /** In C order, as in every span. */
  CUHITCH_LAYOUT_RIGHT = 1,
  /** In Fortran's order. */
  CUHITCH_LAYOUT_LEFT = 2,
  /** By the array's strides. */
  CUHITCH_LAYOUT_STRIDE = 3
};

/** What the caller has for a parameter, and so which member of cuhitch_value is set. */
enum CUHITCH_INT32 {
  /** as_signed */
  CUHITCH_ARGUMENT_SIGNED = 1,
  /** as_unsigned */
  CUHITCH_ARGUMENT_UNSIGNED = 2,
  /** as_unsigned */
  CUHITCH_ARGUMENT_BOOL = 3,
  /** as_float */
  CUHITCH_ARGUMENT_FLOAT = 4,
  /** as_pointer: an address that the device can reach, or null */
  CUHITCH_ARGUMENT_POINTER = 5,
  /** as_buffer */
  CUHITCH_ARGUMENT_BUFFER = 6,
  /** as_pointer: size bytes on the host, passed as they are */
  CUHITCH_ARGUMENT_BYTES = 7,
  /** as_pointer: a cuhitch_array, whose is_kept the launch writes */
  CUHITCH_ARGUMENT_ARRAY = 8
};

/** Flags for an array. */
enum {
  CUHITCH_ARRAY_READ_ONLY = 1,
  /** Its elements do not lie one after another in C order. */
  CUHITCH_ARRAY_STRIDED = 2,
  /** Its buffer wraps another library's memory, so it has the homes of a bare address. */
  CUHITCH_ARRAY_WRAPPED = 4
};

/** What an array's home stream means. */
enum CUHITCH_INT32 {
  /** It has none: the caller has seen to the order. The array is kept until the kernel is done. */
  CUHITCH_HOME_NONE = 0,
  /** Its library works on it there. The array is kept until the kernel is done. */
  CUHITCH_HOME_STREAM = 1,
  /** Its library also reuses freed memory in that stream's order, as PyTorch and CuPy do. The array
   * is kept only if that stream does not wait for the kernel. */
  CUHITCH_HOME_FRAMEWORK = 2
};

/** Flags for a launch. */
enum {
  /** The stream is one as NVIDIA's libraries know it, and no handle. With this flag, 0 names the
   * default stream and leaves the launch no choice. */
  CUHITCH_CONFIG_NATIVE_STREAM = 1,
  /** Arrays for pointers may be strided. */
  CUHITCH_CONFIG_STRIDED = 2,
  /** The caller's numbers have no declared type, so one for a parameter of unknown kind is refused.
   * A typed one comes as bytes. */
  CUHITCH_CONFIG_BARE_NUMBERS = 4,
  /** For a caller that holds an interpreter's lock. Where the launch might wait, it does nothing
   * and returns CUHITCH_ERROR_WOULD_BLOCK. */
  CUHITCH_CONFIG_NO_WAIT = 8
};

/** Attributes, by NVIDIA's numbers; those not named here work too. */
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

/** What an array holds, or a pointer points to. */
enum CUHITCH_INT32 {
  /** Not known, or none of the others, as with void or a struct. */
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
  /** Two float16. The number counts the bits of both parts. */
  CUHITCH_ELEMENT_COMPLEX32 = 14,
  CUHITCH_ELEMENT_COMPLEX64 = 15,
  CUHITCH_ELEMENT_COMPLEX128 = 16,
  CUHITCH_ELEMENT_FLOAT8_E4M3 = 17,
  CUHITCH_ELEMENT_FLOAT8_E5M2 = 18,
  /** Of an array: numbers, but of none of these types. */
  CUHITCH_ELEMENT_OTHER = 19
};

/** What a kernel may do through a pointer, a span or an mdspan. */
enum CUHITCH_INT32 {
  /** The parameter is none of those, or its type is not known. */
  CUHITCH_ACCESS_UNKNOWN = 0,
  /** It points to const. */
  CUHITCH_ACCESS_READ_ONLY = 1,
  CUHITCH_ACCESS_WRITABLE = 2
};

/** The attributes of a launch. */
enum CUHITCH_INT32 {
  /** Groups the blocks into clusters. The values are a cluster's blocks along x, y and z, and each
   * divides the grid. Needs compute capability 9.0 and a driver for CUDA 11.8. */
  CUHITCH_LAUNCH_CLUSTER = 1,
  /** With a first value of 1, all blocks run at once, so that they can wait for each other. A grid
   * that does not fit the device is CUHITCH_ERROR_OUT_OF_RANGE. */
  CUHITCH_LAUNCH_COOPERATIVE = 2,
  /** With a first value of 1, the kernel may start before the one ahead of it in the stream has
   * ended. It calls cudaGridDependencySynchronize before it uses that one's results. Needs compute
   * capability 9.0 and a driver for CUDA 11.8. */
  CUHITCH_LAUNCH_DEPENDENT = 3
};

/** One parameter of a kernel. Its size and offset are in bytes. */
typedef struct cuhitch_parameter_info {
  uint32_t struct_size;
  int32_t kind;
  uint32_t size;
  uint32_t offset;
  /** The CUHITCH_ELEMENT_ of a pointer, a span or an mdspan; for a vector such as float4, its
   * elements'. */
  int32_t element_type;
  /** A CUHITCH_ACCESS_ constant. */
  int32_t access;
  /** Bit N is set if cuhitch_kernel_check_array accepts the element type N. */
  uint64_t accepted_elements;
  /** A CUHITCH_LAYOUT_ constant. */
  int32_t layout;
  /** If the layout is known, the number of an mdspan's extents, or 1 for a span. Otherwise 0. */
  uint32_t rank;
  /** 1 if an address can reach the kernel through it, for which a launch needs
   * framework_streams. */
  uint64_t may_hold_address;
} cuhitch_parameter_info;

/** An argument's value. */
typedef union cuhitch_value {
  int64_t as_signed;
  uint64_t as_unsigned;
  double as_float;
  const void* as_pointer;
  cuhitch_buffer as_buffer;
} cuhitch_value;

/** One argument of a checked launch. The kind is a CUHITCH_ARGUMENT_ constant. */
typedef struct cuhitch_argument {
  uint32_t struct_size;
  int32_t kind;
  cuhitch_value value;
  /** For CUHITCH_ARGUMENT_BYTES alone. */
  uint64_t size;
} cuhitch_argument;

/** An array as an argument: a buffer that has an element type or a shape, or another library's
 * memory. */
typedef struct cuhitch_array {
  uint32_t struct_size;
  /** A CUHITCH_ELEMENT_ constant. */
  int32_t element_type;
  /** CUHITCH_ARRAY_ flags. */
  uint32_t flags;
  /** The device that has the memory, or -1 to have the driver asked. */
  int32_t device;
  /** If this is not 0, it stands in for the device, and for all from here to is_kept. */
  cuhitch_buffer buffer;
  const void* address;
  /** The bytes of all its elements, without any gaps between them. */
  uint64_t size;
  /** A stream of its device, as NVIDIA's libraries know it. */
  void* home;
  /** A token for whatever keeps the memory alive, or 0 if the caller sees to that. */
  uint64_t owner;
  /** A CUHITCH_HOME_ constant. */
  int32_t home_kind;
  /** The launch writes 1 if it keeps the token, which cuhitch_collect then gives back. */
  int32_t is_kept;
  /** The number of its extents. With 0 it is flat. A pointer ignores this and what follows. */
  uint64_t rank;
  const int64_t* shape;
  /** In elements, one for each extent; null for C order. */
  const int64_t* strides;
} cuhitch_array;

/** One attribute of a launch. */
typedef struct cuhitch_launch_attribute {
  uint32_t struct_size;
  /** A CUHITCH_LAUNCH_ constant. */
  int32_t id;
  /** Those that the attribute does not use are 0. */
  uint64_t values[3];
} cuhitch_launch_attribute;

/** The shape of a launch, and its stream. */
typedef struct cuhitch_launch_config {
  uint32_t struct_size;
  /** Blocks, and threads in a block, along x, y and z. None may be 0, but a grid of 0 with an
   * empty array or buffer launches nothing and succeeds. */
  uint32_t grid[3];
  uint32_t block[3];
  /** Dynamic shared memory in bytes. The launch opts in to more than 48 KiB by itself. */
  uint32_t shared_memory;
  /** With 0 the launch runs on its arrays' home stream, or else on the default one. */
  cuhitch_stream stream;
  /** Each id at most once; null if there are none. One that the driver is too old for is
   * CUHITCH_ERROR_FUNCTION_NOT_FOUND, and one that the GPU lacks CUHITCH_ERROR_UNSUPPORTED_ARCH. */
  const cuhitch_launch_attribute* attributes;
  uint64_t attribute_count;
  /** CUHITCH_CONFIG_ flags. */
  uint64_t flags;
  /** The keeper of the arrays' tokens. */
  uint64_t keeper;
  /** The current streams of the frameworks that are in use, on the kernel's device. A bare address
   * or a struct may point at their memory, so they are its homes beside the default stream. A
   * launch with no framework's array and no stream named joins the capture of one of them. */
  void* const* framework_streams;
  uint64_t framework_stream_count;
} cuhitch_launch_config;

/** Launches already queued still run. This may unload code: see cuhitch_module_destroy. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_kernel_destroy(cuhitch_kernel kernel);

/** The function as NVIDIA's driver knows it. The handle keeps owning it. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_get_native(cuhitch_kernel kernel, void** native);

/** The number of parameters, or -1 if neither the image nor the driver tells. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_get_parameter_count(cuhitch_kernel kernel,
                                                              int32_t* count);

/** Describes a parameter, counting from 0. CUHITCH_ERROR_OUT_OF_RANGE past the last. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_get_parameter_info(cuhitch_kernel kernel, int32_t index,
                                                             cuhitch_parameter_info* info);

/** Says whether an array of a CUHITCH_ELEMENT_ type suits a parameter, as a launch would.
 * CUHITCH_ERROR_WRONG_TYPE if the parameter plainly means other elements, or if read_only is 1 and
 * it does not point to const. What is not known passes. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_check_array(cuhitch_kernel kernel, int32_t index,
                                                      int32_t element_type, int32_t read_only);

/** Says whether an array's bytes mean the same in an array of another CUHITCH_ELEMENT_ type, since
 * a copy converts nothing. CUHITCH_ERROR_WRONG_TYPE if they plainly do not. Bytes and what is not
 * known pass, on either side. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_check_copy(int32_t target_type, int32_t source_type);

/** Reads a CUHITCH_KERNEL_ attribute. The driver refuses one that it does not know. Never
 * blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_get_attribute(cuhitch_kernel kernel, int32_t attribute,
                                                        int32_t* value);

/** Sets an attribute for every handle of that function in that module. The driver refuses one that
 * it does not know, and a read-only one. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_set_attribute(cuhitch_kernel kernel, int32_t attribute,
                                                        int32_t value);

/** The block size that fills the device best with this much dynamic shared memory in a block, and
 * the least number of such blocks that does. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_kernel_suggest_block_size(cuhitch_kernel kernel,
                                                             uint32_t shared_memory,
                                                             uint32_t* block_size,
                                                             uint32_t* min_grid_size);

/** Converts the arguments to the kernel's parameters and queues the launch. Nothing is launched on
 * a wrong count (CUHITCH_ERROR_INVALID_ARGUMENT), a value of the wrong kind or size
 * (CUHITCH_ERROR_WRONG_TYPE) or one that does not fit, as with too large a grid or block
 * (CUHITCH_ERROR_OUT_OF_RANGE); nor if the parameters are not known (CUHITCH_ERROR_INVALID_STATE).
 * An array of other elements, or a read-only one for a pointer that is not to const, is of the
 * wrong kind, as is host memory that the device cannot reach. A misaligned address does not fit.
 * A span or an mdspan also refuses another rank or static extent (the wrong kind), more elements
 * than its index type counts (no fit), and an order that is not its own (an invalid argument).
 * Does not wait for the kernel; arrays that are kept count as a queue. Blocks only if the queue is
 * full. */
CUHITCH_API cuhitch_status cuhitch_kernel_launch(cuhitch_kernel kernel,
                                                 const cuhitch_launch_config* config,
                                                 const cuhitch_argument* arguments,
                                                 uint64_t argument_count);

/** Queues a launch with one pointer to each parameter's value, as cuLaunchKernel takes them. The
 * values are not checked. Blocks only if the queue is full. */
CUHITCH_API cuhitch_status cuhitch_kernel_launch_unchecked(cuhitch_kernel kernel,
                                                           const cuhitch_launch_config* config,
                                                           void* const* values);

CUHITCH_END_DECLARATIONS

#endif
