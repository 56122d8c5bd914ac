int cublasGetProperty(int which, int* value) {
  *value = which == 0 ? MAJOR : 1;
  return 0;
}

float cublasSasum(int count, const float* values, int step) {
  return (float)(count * step) + *values;
}

/* No header declares it, so the description cannot vouch for it. */
int cublasUndeclared(void) {
  return 0;
}
