/* cuhitch's vector_types.h: int2, float4 and their kin, dim3, and the markers that host code
 * shares with device code. */
#include "cuhitch_mirror.h"
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__

#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __global__
#define __global__
#endif
#ifndef __shared__
#define __shared__
#endif
#ifndef __constant__
#define __constant__
#endif
#ifndef __managed__
#define __managed__
#endif
#ifndef __device_builtin__
#define __device_builtin__
#endif
#ifndef __launch_bounds__
#define __launch_bounds__(...)
#endif
#ifndef __cluster_dims__
#define __cluster_dims__(...)
#endif
#ifndef __maxnreg__
#define __maxnreg__(count)
#endif
#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __align__
#define __align__(bytes) CUHITCH_MIRROR_ALIGN(bytes)
#endif
#ifndef __forceinline__
#ifdef __GNUC__
#define __forceinline__ __inline__ __attribute__((always_inline))
#else
#define __forceinline__ __forceinline
#endif
#endif

/* NVIDIA's other headers put these around their uses of types that we do not deprecate. */
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END

#ifdef _WIN32
#define CUHITCH_LONG2_ALIGN 8
#else
#define CUHITCH_LONG2_ALIGN 16
#endif

/* Each family: its name, its element, and the alignments of two and of four elements. */
#define CUHITCH_VECTOR_FAMILIES(FAMILY)                 \
  FAMILY(char, signed char, 2, 4)                       \
  FAMILY(uchar, unsigned char, 2, 4)                    \
  FAMILY(short, short, 4, 8)                            \
  FAMILY(ushort, unsigned short, 4, 8)                  \
  FAMILY(int, int, 8, 16)                               \
  FAMILY(uint, unsigned int, 8, 16)                     \
  FAMILY(long, long, CUHITCH_LONG2_ALIGN, 16)           \
  FAMILY(ulong, unsigned long, CUHITCH_LONG2_ALIGN, 16) \
  FAMILY(longlong, long long, 16, 16)                   \
  FAMILY(ulonglong, unsigned long long, 16, 16)         \
  FAMILY(float, float, 8, 16)                           \
  FAMILY(double, double, 16, 16)

/* These also have four elements with a chosen alignment, as double4_16a and double4_32a. */
#define CUHITCH_WIDE_VECTOR_FAMILIES(FAMILY) \
  FAMILY(long, long)                         \
  FAMILY(ulong, unsigned long)               \
  FAMILY(longlong, long long)                \
  FAMILY(ulonglong, unsigned long long)      \
  FAMILY(double, double)

/* clang-format off */
#define CUHITCH_VECTOR4(name, T, align) \
  typedef struct CUHITCH_MIRROR_ALIGN(align) name { T x, y, z, w; } name;
#define CUHITCH_VECTORS(family, T, align2, align4) \
  typedef struct family##1 { T x; } family##1; \
  typedef struct CUHITCH_MIRROR_ALIGN(align2) family##2 { T x, y; } family##2; \
  typedef struct family##3 { T x, y, z; } family##3; \
  CUHITCH_VECTOR4(family##4, T, align4)
#define CUHITCH_WIDE_VECTORS(family, T) \
  CUHITCH_VECTOR4(family##4_16a, T, 16) \
  CUHITCH_VECTOR4(family##4_32a, T, 32)
/* clang-format on */

CUHITCH_VECTOR_FAMILIES(CUHITCH_VECTORS)
CUHITCH_WIDE_VECTOR_FAMILIES(CUHITCH_WIDE_VECTORS)

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned int width = 1, unsigned int height = 1, unsigned int depth = 1)
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 size) : dim3(size.x, size.y, size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;

#endif
