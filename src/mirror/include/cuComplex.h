/* cuhitch's cuComplex.h: complex numbers of floats and of doubles. */
#include "cuhitch_mirror.h"
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

/* Division and the magnitude scale their operands first, so that no square overflows. */
/* clang-format off */
#define CUHITCH_COMPLEX(Complex, Real, f)                                                        \
  CUHITCH_MIRROR_INLINE Real cuCreal##f(Complex a) { return a.x; }                               \
  CUHITCH_MIRROR_INLINE Real cuCimag##f(Complex a) { return a.y; }                               \
  CUHITCH_MIRROR_INLINE Complex make_##Complex(Real real, Real imaginary) {                      \
    const Complex made = {real, imaginary};                                                      \
    return made;                                                                                 \
  }                                                                                              \
  CUHITCH_MIRROR_INLINE Complex cuConj##f(Complex a) { return make_##Complex(a.x, -a.y); }       \
  CUHITCH_MIRROR_INLINE Complex cuCadd##f(Complex a, Complex b) {                                \
    return make_##Complex(a.x + b.x, a.y + b.y);                                                 \
  }                                                                                              \
  CUHITCH_MIRROR_INLINE Complex cuCsub##f(Complex a, Complex b) {                                \
    return make_##Complex(a.x - b.x, a.y - b.y);                                                 \
  }                                                                                              \
  CUHITCH_MIRROR_INLINE Complex cuCmul##f(Complex a, Complex b) {                                \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                         \
  }                                                                                              \
  CUHITCH_MIRROR_INLINE Complex cuCfma##f(Complex a, Complex b, Complex c) {                     \
    return make_##Complex((a.x * b.x + c.x) - a.y * b.y, a.y * b.x + (a.x * b.y + c.y));         \
  }                                                                                              \
  CUHITCH_MIRROR_INLINE Complex cuCdiv##f(Complex a, Complex b) {                                \
    const Real scale = 1 / (fabs##f(b.x) + fabs##f(b.y));                                        \
    const Complex top = make_##Complex(a.x * scale, a.y * scale);                                \
    const Complex bottom = make_##Complex(b.x * scale, b.y * scale);                             \
    const Real inverse = 1 / (bottom.x * bottom.x + bottom.y * bottom.y);                        \
    const Complex product = cuCmul##f(top, cuConj##f(bottom));                                   \
    return make_##Complex(product.x * inverse, product.y * inverse);                             \
  }                                                                                              \
  CUHITCH_MIRROR_INLINE Real cuCabs##f(Complex a) { return hypot##f(a.x, a.y); }
/* clang-format on */

CUHITCH_COMPLEX(cuFloatComplex, float, f)
CUHITCH_COMPLEX(cuDoubleComplex, double, )

CUHITCH_MIRROR_INLINE cuComplex make_cuComplex(float real, float imaginary) {
  return make_cuFloatComplex(real, imaginary);
}

CUHITCH_MIRROR_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
  return make_cuDoubleComplex((double)a.x, (double)a.y);
}

CUHITCH_MIRROR_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return make_cuFloatComplex((float)a.x, (float)a.y);
}

#endif
