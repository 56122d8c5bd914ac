/* What all of cuhitch's stand-ins for NVIDIA's headers share. */
#ifndef CUHITCH_MIRROR_H
#define CUHITCH_MIRROR_H

#if defined(__CUDACC_RTC__)
#error \
    "this kernel needs NVIDIA's headers, and cuhitch found none: `cuhitch doctor` says what to install"
#elif defined(__CUDACC__)
#error "cuhitch's CUDA headers are not for nvcc: build with `cuhitch toolkit DIR --from TOOLKIT`"
#endif

#if defined(__cuda_cuda_h__) || defined(__DRIVER_TYPES_H__) || defined(__VECTOR_TYPES_H__) || \
    defined(__CUDA_RUNTIME_API_H__) || defined(__CUDA_RUNTIME_H__) || defined(__NVRTC_H__) || \
    defined(__CUDA_PROFILER_API_H__)
#error "cuhitch's CUDA headers cannot be mixed with NVIDIA's: use one set in each source file"
#endif

/* The other order. One of NVIDIA's headers is skipped whole if ours of that name came first, as
 * they have the same guard. Otherwise it trips over a name that it declares; our header of that
 * name removes the tripwire. */
#ifdef __GNUC__
/* clang-format off */
#define CUHITCH_MIRROR_MIXED _Pragma("GCC error \"cuhitch's CUDA headers cannot be mixed with NVIDIA's: use one set in each source file\"")
/* clang-format on */
#else
#define CUHITCH_MIRROR_MIXED cuhitch_headers_cannot_be_mixed_with_those_of_NVIDIA !
#endif
#define cuuint32_t CUHITCH_MIRROR_MIXED cuuint32_t
#define cudaErrorMissingConfiguration CUHITCH_MIRROR_MIXED cudaErrorMissingConfiguration
#define cudaGetExportTable CUHITCH_MIRROR_MIXED cudaGetExportTable
#define cudaProfilerStart CUHITCH_MIRROR_MIXED cudaProfilerStart
#define NVRTC_ERROR_PROGRAM_CREATION_FAILURE \
  CUHITCH_MIRROR_MIXED NVRTC_ERROR_PROGRAM_CREATION_FAILURE
#define __cudaOccupancyB2DHelper CUHITCH_MIRROR_MIXED __cudaOccupancyB2DHelper

#include <stddef.h>
#include <stdint.h>

/* This struct has another layout in NVIDIA's headers of CUDA 11 and 12. With the tag, a C++
 * function that takes it does not link between a file built on those and one built on these. */
#if defined(__cplusplus) && defined(__has_attribute) && !defined(CUHITCH_MIRROR_INTERNAL)
#if __has_attribute(abi_tag) && !defined(_MSC_VER)
struct __attribute__((abi_tag("not_NVIDIAs_see_cuhitch_toolkit"))) cudaDeviceProp;
#endif
#endif

/* The release that the source is written for. Source that names none may mix calls of any. */
#ifdef CUHITCH_SOURCE_VERSION
#if CUHITCH_SOURCE_VERSION + 0 < 11000 || CUHITCH_SOURCE_VERSION + 0 > 13050
#error "CUHITCH_SOURCE_VERSION is a CUDA release from 11000 to 13050, such as 12040 for 12.4"
#endif
#define CUHITCH_MIRROR_SOURCE CUHITCH_SOURCE_VERSION
#define CUHITCH_MIRROR_TAKES_EITHER 0
#elif defined(CUHITCH_MIRROR_INTERNAL)
#define CUHITCH_MIRROR_SOURCE 99999
#define CUHITCH_MIRROR_TAKES_EITHER 0
#else
#define CUHITCH_MIRROR_SOURCE 99999
#define CUHITCH_MIRROR_TAKES_EITHER 1
#endif
#define CUHITCH_MIRROR_HAS_EARLIER (CUHITCH_MIRROR_TAKES_EITHER || CUHITCH_MIRROR_SOURCE < 13000)

/* Where a declaration can name its symbol, a function keeps NVIDIA's name, even when a macro quotes
 * it. Elsewhere that name is a macro for the export. */
#ifndef CUHITCH_MIRROR_RENAMES
#if defined(__GNUC__) && !defined(CUHITCH_MIRROR_INTERNAL)
#define CUHITCH_MIRROR_RENAMES 0
#else
#define CUHITCH_MIRROR_RENAMES 1
#endif
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define CUHITCH_MIRROR_API __attribute__((visibility("default")))
#else
#define CUHITCH_MIRROR_API
#endif

#ifdef __GNUC__
#define CUHITCH_MIRROR_ALIGN(bytes) __attribute__((aligned(bytes)))
#define CUHITCH_MIRROR_EXTENSION __extension__
#define CUHITCH_MIRROR_INLINE static __inline__
#else
#define CUHITCH_MIRROR_ALIGN(bytes) __declspec(align(bytes))
#define CUHITCH_MIRROR_EXTENSION
#define CUHITCH_MIRROR_INLINE static __inline
#endif

#ifdef __cplusplus
#define CUHITCH_MIRROR_BEGIN extern "C" {
#define CUHITCH_MIRROR_END }
/* Some include us inside extern "C". */
#define CUHITCH_MIRROR_BEGIN_CXX extern "C++" {
#define CUHITCH_MIRROR_DEFAULT(value) = value
#else
#define CUHITCH_MIRROR_BEGIN
#define CUHITCH_MIRROR_END
#define CUHITCH_MIRROR_BEGIN_CXX
#define CUHITCH_MIRROR_DEFAULT(value)
#endif

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define CUHITCH_MIRROR_STREAM(legacy, per_thread) per_thread
#else
#define CUHITCH_MIRROR_STREAM(legacy, per_thread) legacy
#endif
#define CUHITCH_MIRROR_ON_STREAM(symbol) \
  CUHITCH_MIRROR_STREAM(cuhitch_##symbol, cuhitch_##symbol##_ptsz)

/* What chooses between the forms of a call. The list is its arguments, and then what to call for
 * each count of them, from 20 down. */
#define CUHITCH_MIRROR_BY_COUNT(list) CUHITCH_MIRROR_21ST list
#define CUHITCH_MIRROR_21ST(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, ...) u

#ifdef __cplusplus
extern "C++" {
template <class T>
struct cuhitch_second_choice {
  cuhitch_second_choice(T given) : value(given) {} /* NOLINT: it is the conversion that loses */
  operator T() const { return value; }             /* NOLINT */
  T value;
};
}
#elif defined(__GNUC__)
#define CUHITCH_MIRROR_BY_TYPE(value, type, then, otherwise) \
  __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(value), type), then, otherwise)
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define CUHITCH_MIRROR_BY_TYPE(value, type, then, otherwise) \
  _Generic((value), type: then, default: otherwise)
#else
#define CUHITCH_MIRROR_BY_TYPE(value, type, then, otherwise) then
#endif

#ifdef __GNUC__
#define CUHITCH_MIRROR_REFUSE(pragma, name) _Pragma(pragma) name
#else
#define CUHITCH_MIRROR_REFUSE(pragma, name) name##_is_not_in_cuhitch !
#endif

/* Every 64-bit platform has one calling convention. */
#define CUDAAPI
#define CUDA_CB
#define CUDARTAPI
#define CUDARTAPI_CDECL
#define CUDART_CB
#define CUDART_DEVICE

#endif
