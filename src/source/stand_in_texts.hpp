// The device code of the stand-ins. `long` has the host's size, as it has for NVRTC.
#pragma once

#include <string_view>

namespace hitch::source::texts {

// CCCL's offsetof is no constant, and before 12.9 it would replace this one.
inline constexpr std::string_view definitions = R"(#ifndef NULL
#define NULL 0
#endif
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1209 && __has_include(<cuda/std/cstddef>)
#include <cuda/std/cstddef>
#endif
#undef offsetof
#define offsetof(type, member) (size_t)(__INTADDR__(&((type*)0)->member))
namespace std { typedef decltype(nullptr) nullptr_t; }
)";

inline constexpr std::string_view integers = R"(#include <cuhitch-std/stddef.h>
#if __has_include(<cuda/std/cstdint>)
#include <cuda/std/cstdint>
#else
#define __CUHITCH_INTEGERS(bits, type) \
  typedef signed type int##bits##_t, int_least##bits##_t, int_fast##bits##_t; \
  typedef unsigned type uint##bits##_t, uint_least##bits##_t, uint_fast##bits##_t;
__CUHITCH_INTEGERS(8, char)
__CUHITCH_INTEGERS(16, short)
__CUHITCH_INTEGERS(32, int)
__CUHITCH_INTEGERS(64, long long)
typedef int64_t intptr_t, intmax_t;
typedef uint64_t uintptr_t, uintmax_t;
#endif
#ifndef INT8_MAX
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807LL
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615ULL
#endif
#ifndef INTPTR_MAX
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#endif
#ifndef PTRDIFF_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#endif
#ifndef SIZE_MAX
#define SIZE_MAX UINT64_MAX
#endif
#ifndef INT8_C
#define INT8_C(value) value
#define INT16_C(value) value
#define INT32_C(value) value
#define INT64_C(value) value##LL
#define UINT8_C(value) value
#define UINT16_C(value) value
#define UINT32_C(value) value##U
#define UINT64_C(value) value##ULL
#endif
)";

inline constexpr std::string_view formats = R"(#include <cuhitch-std/stdint.h>
#define PRId8 "d"
#define PRId16 "d"
#define PRId32 "d"
#define PRId64 "lld"
#define PRIi32 "i"
#define PRIi64 "lli"
#define PRIu8 "u"
#define PRIu16 "u"
#define PRIu32 "u"
#define PRIu64 "llu"
#define PRIx8 "x"
#define PRIx16 "x"
#define PRIx32 "x"
#define PRIx64 "llx"
#define PRIX32 "X"
#define PRIX64 "llX"
#define PRIdPTR "lld"
#define PRIuPTR "llu"
#define PRIxPTR "llx"
)";

inline constexpr std::string_view limits = R"(#if __has_include(<cuda/std/climits>)
#include <cuda/std/climits>
#else
#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SHRT_MAX 32767
#define INT_MAX 2147483647
#define LLONG_MAX 9223372036854775807LL
#define SCHAR_MIN (-SCHAR_MAX - 1)
#define SHRT_MIN (-SHRT_MAX - 1)
#define INT_MIN (-INT_MAX - 1)
#define LONG_MIN (-LONG_MAX - 1)
#define LLONG_MIN (-LLONG_MAX - 1)
#define UCHAR_MAX 255
#define USHRT_MAX 65535
#define UINT_MAX 4294967295U
#define ULLONG_MAX 18446744073709551615ULL
#define CHAR_MIN ('\xff' < 0 ? SCHAR_MIN : 0)
#define CHAR_MAX ('\xff' < 0 ? SCHAR_MAX : UCHAR_MAX)
#ifdef __LP64__
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#else
#define LONG_MAX 2147483647L
#define ULONG_MAX 4294967295UL
#endif
#endif
)";

// The last three are no constants in CCCL 11.
inline constexpr std::string_view floats = R"(#if __has_include(<cuda/std/cfloat>)
#include <cuda/std/cfloat>
#endif
#ifndef FLT_MAX
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#endif
#undef DBL_MIN
#undef DBL_MAX
#undef DBL_EPSILON
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_EPSILON 2.22044604925031308085e-16
)";

// Only these quotients are constants for every NVRTC. As macros, they would clash with CCCL's.
inline constexpr std::string_view math = R"(#ifndef __CUHITCH_MATH_CONSTANTS
#define __CUHITCH_MATH_CONSTANTS
#ifndef INFINITY
__device__ constexpr float INFINITY = 1.0F / 0.0F;
#endif
#ifndef NAN
__device__ constexpr float NAN = 0.0F / 0.0F;
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((double)INFINITY)
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef M_E
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif
#endif
)";

// The short names are those that the host's stdlib.h brings along.
inline constexpr std::string_view library = R"(#include <cuhitch-std/stddef.h>
#ifndef EXIT_SUCCESS
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#endif
typedef unsigned short ushort;
typedef unsigned int uint;
)";

inline constexpr std::string_view strings = R"(#include <cuhitch-std/stddef.h>
inline __device__ void* memmove(void* to, const void* from, size_t size) {
  char* out = static_cast<char*>(to);
  const char* in = static_cast<const char*>(from);
  for (size_t done = 0; done != size; ++done) {
    const size_t at = out < in ? done : size - 1 - done;
    out[at] = in[at];
  }
  return to;
}
inline __device__ int memcmp(const void* left, const void* right, size_t size) {
  const unsigned char* a = static_cast<const unsigned char*>(left);
  const unsigned char* b = static_cast<const unsigned char*>(right);
  for (size_t at = 0; at != size; ++at) if (a[at] != b[at]) return a[at] - b[at];
  return 0;
}
inline __device__ size_t strlen(const char* text) {
  size_t size = 0;
  while (text[size] != 0) ++size;
  return size;
}
inline __device__ int strncmp(const char* a, const char* b, size_t size) {
  for (; size != 0 && *a == *b && *a != 0; --size) ++a, ++b;
  return size == 0 ? 0 : (unsigned char)*a - (unsigned char)*b;
}
inline __device__ int strcmp(const char* a, const char* b) { return strncmp(a, b, ~size_t(0)); }
)";

// Declared in std itself, these hide CCCL's, which most releases keep private.
inline constexpr std::string_view algorithms = R"(#include <cuhitch-std/utility>
namespace std {
template <class T, class Less>
__device__ constexpr const T& min(const T& a, const T& b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less>
__device__ constexpr const T& max(const T& a, const T& b, Less less) { return less(a, b) ? b : a; }
template <class T> __device__ constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> __device__ constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return value < low ? low : high < value ? high : value;
}
}
)";

}  // namespace hitch::source::texts
