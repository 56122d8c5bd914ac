/* One type of 16-bit numbers and its pairs, for a host with no toolkit. cuda_fp16.h and cuda_bf16.h
 * each include this file, and say which type with CUHITCH_HALF_IS_BFLOAT. The types have the layout
 * of NVIDIA's, and are passed to functions in the same way. */
#if CUHITCH_HALF_IS_BFLOAT
#define __CUDA_BF16_H__
#define CUHITCH_TYPE(ending) __nv_bfloat16##ending
#define CUHITCH_NAME(start, ending) start##bfloat16##ending
#define CUHITCH_FRACTION 7
#else
#define __CUDA_FP16_H__
#define CUHITCH_TYPE(ending) __half##ending
#define CUHITCH_NAME(start, ending) start##half##ending
#define CUHITCH_FRACTION 10
#endif
#define CUHITCH_ONE CUHITCH_TYPE()
#define CUHITCH_TWO CUHITCH_TYPE(2)

/* clang-format off */
typedef struct CUHITCH_MIRROR_ALIGN(2) { unsigned short x; } CUHITCH_TYPE(_raw);
typedef struct CUHITCH_MIRROR_ALIGN(4) { unsigned short x, y; } CUHITCH_TYPE(2_raw);

#ifdef __cplusplus
extern "C++" {
#include "cuhitch_half_rounding.h"

struct CUHITCH_MIRROR_ALIGN(2) CUHITCH_ONE {
  CUHITCH_ONE() = default;
  constexpr CUHITCH_ONE(const CUHITCH_TYPE(_raw)& raw) : __x(raw.x) {}
  operator CUHITCH_TYPE(_raw)() const { return {__x}; }
#if CUHITCH_HALF_IS_BFLOAT ? !defined(__CUDA_NO_BFLOAT16_CONVERSIONS__) : !defined(__CUDA_NO_HALF_CONVERSIONS__)
  CUHITCH_ONE(float value) : __x(cuhitch_halves::narrow(static_cast<double>(value), CUHITCH_FRACTION)) {}
  CUHITCH_ONE(double value) : __x(cuhitch_halves::narrow(value, CUHITCH_FRACTION)) {}
  template <class T, cuhitch_halves::IfInteger<T> = 0>
  CUHITCH_ONE(T value) : __x(cuhitch_halves::narrow(value, CUHITCH_FRACTION)) {}
  operator float() const { return cuhitch_halves::widen(__x, CUHITCH_FRACTION); }
  operator bool() const { return (__x & 0x7fff) != 0; }
  template <class T, cuhitch_halves::IfInteger<T> = 0>
  operator T() const { return cuhitch_halves::to_integer<T>(cuhitch_halves::widen(__x, CUHITCH_FRACTION)); }
#endif

 protected:
  unsigned short __x;
};

struct CUHITCH_MIRROR_ALIGN(4) CUHITCH_TWO {
  CUHITCH_TWO() = default;
  constexpr CUHITCH_TWO(const CUHITCH_ONE& low, const CUHITCH_ONE& high) : x(low), y(high) {}
  /* Not the default, which would have the pair passed in a register. */
  CUHITCH_TWO(const CUHITCH_TWO& other) : x(other.x), y(other.y) {}
  CUHITCH_TWO& operator=(const CUHITCH_TWO&) = default;
  CUHITCH_TWO(const CUHITCH_TYPE(2_raw)& raw) : x(CUHITCH_TYPE(_raw){raw.x}), y(CUHITCH_TYPE(_raw){raw.y}) {}
  operator CUHITCH_TYPE(2_raw)() const { return {CUHITCH_TYPE(_raw)(x).x, CUHITCH_TYPE(_raw)(y).x}; }

  CUHITCH_ONE x, y;
};

typedef CUHITCH_ONE CUHITCH_NAME(nv_, );
typedef CUHITCH_TWO CUHITCH_NAME(nv_, 2);
#if CUHITCH_HALF_IS_BFLOAT
#define __CUDA_BF16_TYPES_EXIST__
#else
#define __CUDA_FP16_TYPES_EXIST__
typedef __half __nv_half;
typedef __half2 __nv_half2;
#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif
#endif

static inline CUHITCH_ONE CUHITCH_NAME(__ushort_as_, )(unsigned short bits) { return CUHITCH_TYPE(_raw){bits}; }
static inline CUHITCH_ONE CUHITCH_NAME(__short_as_, )(short bits) { return CUHITCH_TYPE(_raw){static_cast<unsigned short>(bits)}; }
static inline unsigned short CUHITCH_NAME(__, _as_ushort)(CUHITCH_ONE a) { return CUHITCH_TYPE(_raw)(a).x; }
static inline short CUHITCH_NAME(__, _as_short)(CUHITCH_ONE a) { return static_cast<short>(CUHITCH_TYPE(_raw)(a).x); }

#define CUHITCH_WIDE CUHITCH_NAME(__, 2float)
#define CUHITCH_NARROW CUHITCH_NAME(__float2, )
#define CUHITCH_FROM_REAL(name, Real, way) \
  static inline CUHITCH_ONE name(Real a) { return CUHITCH_TYPE(_raw){cuhitch_halves::narrow(static_cast<double>(a), CUHITCH_FRACTION, cuhitch_halves::way)}; }
#define CUHITCH_INTEGER(from, to, Integer) \
  static inline CUHITCH_ONE from(Integer a) { return CUHITCH_TYPE(_raw){cuhitch_halves::narrow(a, CUHITCH_FRACTION)}; } \
  static inline Integer to(CUHITCH_ONE a) { return cuhitch_halves::to_integer<Integer>(CUHITCH_WIDE(a)); }
static inline float CUHITCH_WIDE(CUHITCH_ONE a) { return cuhitch_halves::widen(CUHITCH_TYPE(_raw)(a).x, CUHITCH_FRACTION); }
CUHITCH_FROM_REAL(CUHITCH_NARROW, float, nearest)
CUHITCH_FROM_REAL(CUHITCH_NAME(__float2, _rn), float, nearest)
CUHITCH_FROM_REAL(CUHITCH_NAME(__float2, _rz), float, to_zero)
CUHITCH_FROM_REAL(CUHITCH_NAME(__float2, _rd), float, down)
CUHITCH_FROM_REAL(CUHITCH_NAME(__float2, _ru), float, up)
CUHITCH_FROM_REAL(CUHITCH_NAME(__double2, ), double, nearest)
CUHITCH_INTEGER(CUHITCH_NAME(__int2, _rn), CUHITCH_NAME(__, 2int_rz), int)
CUHITCH_INTEGER(CUHITCH_NAME(__uint2, _rn), CUHITCH_NAME(__, 2uint_rz), unsigned int)
CUHITCH_INTEGER(CUHITCH_NAME(__ll2, _rn), CUHITCH_NAME(__, 2ll_rz), long long)
CUHITCH_INTEGER(CUHITCH_NAME(__ull2, _rn), CUHITCH_NAME(__, 2ull_rz), unsigned long long)

static inline CUHITCH_TWO CUHITCH_NAME(make_, 2)(CUHITCH_ONE a, CUHITCH_ONE b) { return {a, b}; }
static inline CUHITCH_TWO CUHITCH_NAME(__halves2, 2)(CUHITCH_ONE a, CUHITCH_ONE b) { return {a, b}; }
static inline CUHITCH_TWO CUHITCH_NAME(__floats2, 2_rn)(float a, float b) { return {CUHITCH_NARROW(a), CUHITCH_NARROW(b)}; }
static inline CUHITCH_TWO CUHITCH_NAME(__float2, 2_rn)(float a) { return {CUHITCH_NARROW(a), CUHITCH_NARROW(a)}; }
static inline CUHITCH_TWO CUHITCH_NAME(__float22, 2_rn)(float2 a) { return {CUHITCH_NARROW(a.x), CUHITCH_NARROW(a.y)}; }
static inline float2 CUHITCH_NAME(__, 22float2)(CUHITCH_TWO a) { return make_float2(CUHITCH_WIDE(a.x), CUHITCH_WIDE(a.y)); }
static inline CUHITCH_ONE CUHITCH_NAME(__low2, )(CUHITCH_TWO a) { return a.x; }
static inline CUHITCH_ONE CUHITCH_NAME(__high2, )(CUHITCH_TWO a) { return a.y; }
static inline float __low2float(CUHITCH_TWO a) { return CUHITCH_WIDE(a.x); }
static inline float __high2float(CUHITCH_TWO a) { return CUHITCH_WIDE(a.y); }
static inline CUHITCH_ONE __hneg(CUHITCH_ONE a) { return CUHITCH_NARROW(-CUHITCH_WIDE(a)); }
static inline bool __hisnan(CUHITCH_ONE a) { return (CUHITCH_TYPE(_raw)(a).x & 0x7fff) > 0x8000 - (1 << CUHITCH_FRACTION); }

#if CUHITCH_HALF_IS_BFLOAT ? !defined(__CUDA_NO_BFLOAT16_OPERATORS__) : !defined(__CUDA_NO_HALF_OPERATORS__)
#define CUHITCH_OPERATORS(...) __VA_ARGS__
#else
#define CUHITCH_OPERATORS(...)
#endif
#define CUHITCH_BOTH const CUHITCH_ONE& a, const CUHITCH_ONE& b
#define CUHITCH_ARITHMETIC(name, sign) \
  static inline CUHITCH_ONE name(CUHITCH_BOTH) { return CUHITCH_NARROW(CUHITCH_WIDE(a) sign CUHITCH_WIDE(b)); } \
  CUHITCH_OPERATORS(static inline CUHITCH_ONE operator sign(CUHITCH_BOTH) { return name(a, b); } \
                    static inline CUHITCH_ONE& operator sign##=(CUHITCH_ONE& a, const CUHITCH_ONE& b) { return a = name(a, b); })
#define CUHITCH_COMPARISON(name, sign) \
  static inline bool name(CUHITCH_BOTH) { return CUHITCH_WIDE(a) sign CUHITCH_WIDE(b); } \
  CUHITCH_OPERATORS(static inline bool operator sign(CUHITCH_BOTH) { return name(a, b); })
CUHITCH_ARITHMETIC(__hadd, +)
CUHITCH_ARITHMETIC(__hsub, -)
CUHITCH_ARITHMETIC(__hmul, *)
CUHITCH_ARITHMETIC(__hdiv, /)
CUHITCH_COMPARISON(__heq, ==)
CUHITCH_COMPARISON(__hneu, !=)
CUHITCH_COMPARISON(__hlt, <)
CUHITCH_COMPARISON(__hle, <=)
CUHITCH_COMPARISON(__hgt, >)
CUHITCH_COMPARISON(__hge, >=)
CUHITCH_OPERATORS(static inline CUHITCH_ONE operator-(const CUHITCH_ONE& a) { return __hneg(a); })
/* clang-format on */
#undef CUHITCH_OPERATORS
}
#endif

#undef CUHITCH_HALF_IS_BFLOAT
#undef CUHITCH_TYPE
#undef CUHITCH_NAME
#undef CUHITCH_FRACTION
