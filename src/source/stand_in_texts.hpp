// The device code of the stand-ins. `long` has the host's size, as it has for NVRTC.
#pragma once

#include <string_view>

namespace hitch::source::texts {

// Every source gets this. NVRTC has the math functions for float and double alone, so it would
// refuse an integer, or take it for a float. These lose to any other overload that fits as well.
inline constexpr std::string_view promotions = R"(#if __cplusplus >= 201103L
namespace __hitch_math {
template <class> struct __of {};
template <> struct __of<float> { typedef float __type; };
#define __CUHITCH_AS_DOUBLE(type) template <> struct __of<type> { typedef double __type; };
#define __CUHITCH_BOTH_SIGNS(type) __CUHITCH_AS_DOUBLE(signed type) __CUHITCH_AS_DOUBLE(unsigned type)
__CUHITCH_AS_DOUBLE(double) __CUHITCH_AS_DOUBLE(bool) __CUHITCH_AS_DOUBLE(char)
__CUHITCH_BOTH_SIGNS(char) __CUHITCH_BOTH_SIGNS(short) __CUHITCH_BOTH_SIGNS(int)
__CUHITCH_BOTH_SIGNS(long) __CUHITCH_BOTH_SIGNS(long long)
template <class...> struct __list;
template <class> struct __needs_help { enum { __value = 1 }; };
#define __CUHITCH_NATIVE(...) \
  template <> struct __needs_help<__list<__VA_ARGS__>> { enum { __value = 0 }; };
__CUHITCH_NATIVE(float) __CUHITCH_NATIVE(float, float) __CUHITCH_NATIVE(float, float, float)
template <bool> struct __only_if {};
template <> struct __only_if<true> { typedef void __type; };
}
#define __CUHITCH_ARE_MIXED(count) typename ::__hitch_math::__only_if<sizeof...(__a) == count && \
  ::__hitch_math::__needs_help<::__hitch_math::__list< \
      typename ::__hitch_math::__of<__a>::__type...>>::__value>::__type
#define __CUHITCH_DOUBLES_1 0.0
#define __CUHITCH_DOUBLES_2 0.0, 0.0
#define __CUHITCH_DOUBLES_3 0.0, 0.0, 0.0
#define __CUHITCH_PROMOTE(name, count) template <class... __a, class = __CUHITCH_ARE_MIXED(count)> \
  inline __device__ decltype(name(__CUHITCH_DOUBLES_##count)) name(__a... __x) { \
    return name(double(__x)...); }
#define __CUHITCH_PROMOTE_FIRST(name) template <class __t, class __u, class = \
  typename ::__hitch_math::__only_if<sizeof(typename ::__hitch_math::__of<__t>::__type) == 8>::__type> \
  inline __device__ double name(__t __x, __u __y) { return name(double(__x), __y); }
__CUHITCH_PROMOTE_FIRST(ldexp) __CUHITCH_PROMOTE_FIRST(scalbn)
__CUHITCH_PROMOTE_FIRST(scalbln) __CUHITCH_PROMOTE_FIRST(frexp)
template <class __t, class __u, class = typename ::__hitch_math::__only_if<8 == sizeof(
    typename ::__hitch_math::__of<__t>::__type() + typename ::__hitch_math::__of<__u>::__type())>::__type>
inline __device__ double remquo(__t __x, __u __y, int* __q) { return remquo(double(__x), double(__y), __q); }
)";

// It is read again at each include, since NDEBUG may have changed.
inline constexpr std::string_view assertions = R"(#undef assert
#ifdef NDEBUG
#define assert(...) (static_cast<void>(0))
#else
#define assert(...) ((__VA_ARGS__) ? static_cast<void>(0) : \
                     __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
)";

// CCCL's offsetof is no constant, and before 12.9 it would replace this one.
inline constexpr std::string_view definitions = R"(#ifndef NULL
#define NULL 0
#endif
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1209 && __has_include(<cuda/std/cstddef>)
#include <cuda/std/cstddef>
#endif
#define offsetof(type, member) (size_t)(__INTADDR__(&((type*)0)->member))
namespace std { typedef decltype(nullptr) nullptr_t; }
)";

// CCCL's fast types are narrower than the host's, and a typedef cannot be taken back.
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
typedef long __hitch_fast_t;
typedef unsigned long __hitch_ufast_t;
namespace cuda { namespace std { using ::__hitch_fast_t; using ::__hitch_ufast_t; } }
#define int_fast16_t __hitch_fast_t
#define int_fast32_t __hitch_fast_t
#define uint_fast16_t __hitch_ufast_t
#define uint_fast32_t __hitch_ufast_t
#ifdef __LP64__
#define __CUHITCH_FAST_MAX 9223372036854775807L
#else
#define __CUHITCH_FAST_MAX 2147483647L
#endif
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
#define INT_FAST16_MAX __CUHITCH_FAST_MAX
#define INT_FAST32_MAX __CUHITCH_FAST_MAX
#define INT_FAST16_MIN (-__CUHITCH_FAST_MAX - 1)
#define INT_FAST32_MIN (-__CUHITCH_FAST_MAX - 1)
#define UINT_FAST16_MAX (__CUHITCH_FAST_MAX * 2UL + 1)
#define UINT_FAST32_MAX (__CUHITCH_FAST_MAX * 2UL + 1)
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#define INT8_C(value) value
#define INT16_C(value) value
#define INT32_C(value) value
#define INT64_C(value) value##LL
#define UINT8_C(value) value
#define UINT16_C(value) value
#define UINT32_C(value) value##U
#define UINT64_C(value) value##ULL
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

inline constexpr std::string_view floats = R"(#if __has_include(<cuda/std/cfloat>)
#include <cuda/std/cfloat>
#endif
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
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_EPSILON 2.22044604925031308085e-16
)";

// Only these quotients are constants for every NVRTC. As macros they clash with CCCL's, so they are
// macros only for a source that asks whether they are. NVRTC's own pow(float, int) gives a float
// and its predicates an int, which only std can put right.
inline constexpr std::string_view math = R"(#ifndef INFINITY
__device__ constexpr float INFINITY = 1.0F / 0.0F;
#ifdef __CUHITCH_TESTS_MACROS
#define INFINITY INFINITY
#endif
#endif
#ifndef NAN
__device__ constexpr float NAN = 0.0F / 0.0F;
#ifdef __CUHITCH_TESTS_MACROS
#define NAN NAN
#endif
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
namespace std {
#define __CUHITCH_PREDICATE(name) template <class __t, class... __none> inline __device__ \
  auto name(__t __x, __none... __n) -> decltype(bool(::name(__x, __n...))) { return ::name(__x); }
__CUHITCH_PREDICATE(isfinite) __CUHITCH_PREDICATE(isinf) __CUHITCH_PREDICATE(isnan) __CUHITCH_PREDICATE(signbit)
template <class __t> struct __exponent { typedef __t __type; };
template <> struct __exponent<int> { typedef double __type; };
template <class __t, class... __u> inline __device__ auto pow(__t __x, __u... __y)
    -> decltype(::pow(__x, typename __exponent<__u>::__type(__y)...)) {
  return ::pow(__x, typename __exponent<__u>::__type(__y)...);
}
}
)";

// The short names are those that the host's stdlib.h brings along.
inline constexpr std::string_view library = R"(#include <cuhitch-std/stddef.h>
#ifndef EXIT_SUCCESS
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#endif
#ifdef __LP64__
#define RAND_MAX 2147483647
#else
#define RAND_MAX 32767
#endif
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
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
#include <cuhitch-std/initializer_list>
namespace std {
template <class T, class Less>
__device__ constexpr const T& min(const T& a, const T& b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less>
__device__ constexpr const T& max(const T& a, const T& b, Less less) { return less(a, b) ? b : a; }
template <class T> __device__ constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> __device__ constexpr T min(initializer_list<T> all) {
  const T* best = all.begin();
  for (const T& each : all) best = &::std::min(*best, each);
  return *best;
}
template <class T> __device__ constexpr T max(initializer_list<T> all) {
  const T* best = all.begin();
  for (const T& each : all) best = &::std::max(*best, each);
  return *best;
}
template <class T> __device__ constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return value < low ? low : high < value ? high : value;
}
}
)";

// CCCL's is aligned to its whole size, which the host's is not. It still does the arithmetic.
inline constexpr std::string_view complex = R"(#include <cuda/std/complex>
#include <cuhitch-std/math.h>
namespace std {
template <class T> struct complex {
  typedef T value_type;
  typedef ::cuda::std::complex<T> __whole;
  __device__ constexpr complex(const T& re = T(), const T& im = T()) : __re(re), __im(im) {}
  template <class U> __device__ constexpr complex(const complex<U>& z) : __re(z.real()), __im(z.imag()) {}
  __device__ constexpr complex(const __whole& z) : __re(z.real()), __im(z.imag()) {}
  __device__ constexpr operator __whole() const { return __get(); }
  __device__ constexpr __whole __get() const { return __whole(__re, __im); }
  __device__ constexpr T real() const { return __re; }
  __device__ constexpr T imag() const { return __im; }
  __device__ void real(T re) { __re = re; }
  __device__ void imag(T im) { __im = im; }
#define __CUHITCH_ASSIGN(op) \
  __device__ complex& operator op##=(const T& x) { return *this = __get() op x; } \
  template <class U> __device__ complex& operator op##=(const complex<U>& z) { \
    return *this = __get() op complex(z).__get(); }
  __CUHITCH_ASSIGN(+) __CUHITCH_ASSIGN(-) __CUHITCH_ASSIGN(*) __CUHITCH_ASSIGN(/)
 private:
  T __re, __im;
};
#define __CUHITCH_ONE(result, name) template <class T> __device__ constexpr \
  result name(const complex<T>& z) { return ::cuda::std::name(z.__get()); }
#define __CUHITCH_TWO(result, name) \
  template <class T> __device__ constexpr result name(const complex<T>& a, const complex<T>& b) { \
    return ::cuda::std::name(a.__get(), b.__get()); } \
  template <class T> __device__ constexpr result name(const complex<T>& a, const T& b) { \
    return ::cuda::std::name(a.__get(), b); } \
  template <class T> __device__ constexpr result name(const T& a, const complex<T>& b) { \
    return ::cuda::std::name(a, b.__get()); }
#define __CUHITCH_SAME(a, b, c) \
  __CUHITCH_ONE(complex<T>, a) __CUHITCH_ONE(complex<T>, b) __CUHITCH_ONE(complex<T>, c)
__CUHITCH_TWO(complex<T>, operator+) __CUHITCH_TWO(complex<T>, operator-)
__CUHITCH_TWO(complex<T>, operator*) __CUHITCH_TWO(complex<T>, operator/) __CUHITCH_TWO(complex<T>, pow)
__CUHITCH_ONE(T, real) __CUHITCH_ONE(T, imag) __CUHITCH_ONE(T, abs) __CUHITCH_ONE(T, arg) __CUHITCH_ONE(T, norm)
__CUHITCH_SAME(operator+, operator-, conj) __CUHITCH_SAME(exp, log, log10) __CUHITCH_SAME(sin, cos, tan)
__CUHITCH_SAME(sinh, cosh, tanh) __CUHITCH_SAME(asin, acos, atan) __CUHITCH_SAME(asinh, acosh, atanh)
__CUHITCH_ONE(complex<T>, sqrt) __CUHITCH_ONE(complex<T>, proj) __CUHITCH_TWO(bool, operator==)
#if __cplusplus <= 201703L
__CUHITCH_TWO(bool, operator!=)
#endif
template <class T> __device__ complex<T> polar(const T& length, const T& angle = T()) {
  return ::cuda::std::polar(length, angle);
}
}
)";

// CCCL pads the small ones to 4 bytes. Here they have the host's layout, and as under nvcc no
// operation in device code.
inline constexpr std::string_view atomics = R"(namespace std {
template <class T> class __only_for_the_host_use_cuda_std_atomic { alignas(sizeof(T)) T __value; };
template <class T> using __atomic_base = typename conditional<(sizeof(T) < 4),
    __only_for_the_host_use_cuda_std_atomic<T>, ::cuda::std::atomic<T>>::type;
template <class T> struct atomic : __atomic_base<T> {
  typedef __atomic_base<T> __base;
  using __base::__base;
  using __base::operator=;
};
typedef atomic<bool> atomic_flag, atomic_bool;
typedef atomic<char> atomic_char;
typedef atomic<char16_t> atomic_char16_t;
typedef atomic<signed char> atomic_schar, atomic_int8_t, atomic_int_least8_t, atomic_int_fast8_t;
typedef atomic<unsigned char> atomic_uchar, atomic_uint8_t, atomic_uint_least8_t, atomic_uint_fast8_t;
typedef atomic<short> atomic_short, atomic_int16_t, atomic_int_least16_t;
typedef atomic<unsigned short> atomic_ushort, atomic_uint16_t, atomic_uint_least16_t;
typedef atomic<long> atomic_int_fast16_t, atomic_int_fast32_t;
typedef atomic<unsigned long> atomic_uint_fast16_t, atomic_uint_fast32_t;
typedef atomic<int> atomic_int;
typedef atomic<unsigned> atomic_uint;
}
)";

// It has the layout of Thrust's, whose header needs the host's library.
inline constexpr std::string_view thrust_complex = R"(#include <cuda/std/complex>
#include <cuhitch-std/math.h>
namespace thrust {
using ::cuda::std::complex; using ::cuda::std::abs; using ::cuda::std::arg; using ::cuda::std::norm;
using ::cuda::std::conj; using ::cuda::std::polar; using ::cuda::std::proj; using ::cuda::std::exp;
using ::cuda::std::log; using ::cuda::std::log10; using ::cuda::std::pow; using ::cuda::std::sqrt;
using ::cuda::std::sin; using ::cuda::std::cos; using ::cuda::std::tan; using ::cuda::std::sinh;
using ::cuda::std::cosh; using ::cuda::std::tanh; using ::cuda::std::asin; using ::cuda::std::acos;
using ::cuda::std::atan; using ::cuda::std::asinh; using ::cuda::std::acosh; using ::cuda::std::atanh;
}
)";

}  // namespace hitch::source::texts
