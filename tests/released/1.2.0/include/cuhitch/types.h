#ifndef CUHITCH_TYPES_H
#define CUHITCH_TYPES_H
#include <stdint.h>
#if defined(__GNUC__) && !defined(_WIN32)
#define CUHITCH_API __attribute__((visibility("default")))
#else
#define CUHITCH_API
#endif
#if defined(__clang__) && __clang_major__ >= 8 && !defined(__cplusplus)
#define CUHITCH_INT32 : int32_t
#define CUHITCH_BEGIN_DECLARATIONS \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpedantic\"")
#define CUHITCH_END_DECLARATIONS _Pragma("clang diagnostic pop")
#elif defined(__cplusplus)
#define CUHITCH_INT32
#define CUHITCH_BEGIN_DECLARATIONS extern "C" {
#define CUHITCH_END_DECLARATIONS }
#else
#define CUHITCH_INT32
#define CUHITCH_BEGIN_DECLARATIONS
#define CUHITCH_END_DECLARATIONS
#endif
typedef int32_t cuhitch_status;
typedef uint64_t cuhitch_buffer;
typedef uint64_t cuhitch_event;
typedef uint64_t cuhitch_graph;
typedef uint64_t cuhitch_kernel;
typedef uint64_t cuhitch_linker;
typedef uint64_t cuhitch_module;
typedef uint64_t cuhitch_pool;
typedef uint64_t cuhitch_program;
typedef uint64_t cuhitch_report;
typedef uint64_t cuhitch_stream;
#endif
