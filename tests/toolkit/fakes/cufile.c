long cuFileReadv(void) {
  return 4096;
}

long cuFileWritev(void) {
  return 4096;
}
