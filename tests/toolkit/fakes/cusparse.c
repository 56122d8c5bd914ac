/* Its arguments fill every register that can hold one, and go on onto the stack. */
int cusparseGetProperty(int which, int* value) {
  *value = which == 0 ? MAJOR : 1;
  return 0;
}

const char* cusparseGetErrorString(int code) {
  return code == 0 ? "success" : "the library's own text";
}

int cusparseWeigh(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j,
                  double k, double l, double m, double n, double o, double p, double q, double r) {
  const long whole =
      a + (2 * b) + (3 * c) + (4 * d) + (5 * e) + (6 * f) + (7 * g) + (8 * h) + (9 * i);
  const double real =
      j + (2 * k) + (3 * l) + (4 * m) + (5 * n) + (6 * o) + (7 * p) + (8 * q) + (9 * r);
  return (int)(whole + (long)(1000 * real));
}

#ifndef LACKS_A_FUNCTION
int cusparseLateArrival(void) {
  return 0;
}
#endif
