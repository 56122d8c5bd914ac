/** @file
 * The handle types, and the macros that the other headers share. */
#ifndef CUHITCH_TYPES_H
#define CUHITCH_TYPES_H

#include <stdint.h>

/* The version script and the .def file choose the exports, so one header serves the shared and the
 * static library on every platform. */
#if defined(__GNUC__) && !defined(_WIN32)
#define CUHITCH_API __attribute__((visibility("default")))
#else
#define CUHITCH_API
#endif

/* Makes the constants of an enum int32_t for tools that read C with clang, such as bindgen. They
 * would otherwise come out unsigned, as those of the enums of flags do. */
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

/** 0, or a domain and that library's own code. */
typedef int32_t cuhitch_status;

/** Memory that knows its size and its context. */
typedef uint64_t cuhitch_buffer;
/** A mark in a stream. */
typedef uint64_t cuhitch_event;
/** Recorded work. */
typedef uint64_t cuhitch_graph;
/** A function of a module that can be launched. */
typedef uint64_t cuhitch_kernel;
/** Pieces of device code on their way to one program. */
typedef uint64_t cuhitch_linker;
/** Device code that is loaded into a context. */
typedef uint64_t cuhitch_module;
/** A source of stream-ordered memory. */
typedef uint64_t cuhitch_pool;
/** Compiled device code. */
typedef uint64_t cuhitch_program;
/** The doctor's findings. */
typedef uint64_t cuhitch_report;
/** A queue of work. 0 is the default stream. */
typedef uint64_t cuhitch_stream;

#endif
