const int* nppGetLibVersion(void) {
  static const int version[] = {MAJOR, 1, 1};
  return version;
}
