/* A library that NVIDIA never made, with versions of its own. */
int cuwidgetGetVersion(int* version) {
  *version = WIDGET_VERSION;
  return 0;
}
