/* Conversions for the 16-bit numbers of cuhitch_half_type.h. `fraction` is the number of bits after
 * the point: 10 for a half and 7 for a bfloat16. Integers do the work, so no floating-point mode or
 * compiler flag changes a result. */
#ifndef CUHITCH_HALF_ROUNDING_H
#define CUHITCH_HALF_ROUNDING_H

#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace cuhitch_halves {

enum Rounding { nearest, to_zero, down, up };

template <class T>
using IfInteger = typename std::enable_if<std::is_integral<T>::value, int>::type;

/* The bits for digits * 2^exponent. */
inline uint16_t narrow(bool is_negative, uint64_t digits, int exponent, int fraction,
                       Rounding way) {
  const int sign = is_negative ? 0x8000 : 0;
  if (digits == 0) return static_cast<uint16_t>(sign);
  for (; digits >> 63 == 0; digits <<= 1) --exponent;
  const int least = 2 - (1 << (14 - fraction));
  const int scale = exponent + 63 > least ? exponent + 63 : least;
  const int dropped = scale - fraction - exponent;
  const uint64_t middle = uint64_t(1) << 63;
  const uint64_t rest = dropped > 64 ? 1 : digits << (64 - dropped);
  int bits =
      ((scale - least) << fraction) + (dropped < 64 ? static_cast<int>(digits >> dropped) : 0);
  const bool is_outward = way == (is_negative ? down : up);
  if (way == nearest ? rest > middle || (rest == middle && bits % 2 != 0) : is_outward && rest != 0)
    ++bits;
  const int infinity = 0x8000 - (1 << fraction);
  const int most = way == nearest || is_outward ? infinity : infinity - 1;
  return static_cast<uint16_t>(sign | (bits < most ? bits : most));
}

inline uint16_t narrow(double value, int fraction, Rounding way = nearest) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  const uint64_t one = uint64_t(1) << 52;
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff);
  if (exponent == 0x7ff && bits % one != 0) return 0x7fff;
  return narrow(bits >> 63 != 0, bits % one + (exponent != 0 ? one : 0), exponent - 1075, fraction,
                exponent == 0x7ff ? nearest : way);
}

template <class T, IfInteger<T> = 0>
uint16_t narrow(T value, int fraction) {
  const bool is_negative = std::is_signed<T>::value && static_cast<int64_t>(value) < 0;
  const uint64_t digits = static_cast<uint64_t>(value);
  return narrow(is_negative, is_negative ? 0 - digits : digits, 0, fraction, nearest);
}

inline float widen(uint16_t narrow_bits, int fraction) {
  const uint32_t size = narrow_bits & 0x7fffU;
  uint32_t bits = size << 16;
  float value = 0;
  if (fraction == 10 && size < 0x400) {
    value = static_cast<float>(size) / (1 << 24);
    std::memcpy(&bits, &value, sizeof bits);
  } else if (fraction == 10) {
    bits = (size << 13) + ((size >= 0x7c00 ? 224U : 112U) << 23);
  }
  bits |= (narrow_bits & 0x8000U) << 16;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/* As the GPU does it: towards zero, and to the nearest end of the integer's range. */
template <class T>
T to_integer(float value) {
  typedef std::numeric_limits<T> Limits;
  if (value != value) return sizeof(T) == 8 ? static_cast<T>(uint64_t(1) << 63) : T(0);
  if (value >= static_cast<float>((Limits::max)())) return (Limits::max)();
  return value <= static_cast<float>((Limits::min)()) ? (Limits::min)() : static_cast<T>(value);
}

} /* namespace cuhitch_halves */

#endif
