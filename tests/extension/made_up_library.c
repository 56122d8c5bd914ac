/* A library that NVIDIA never made, with versions of its own. */
#ifndef WIDGET_VERSION
#define WIDGET_VERSION 0
#endif

int cuwidgetGetVersion(int* version) {
  *version = WIDGET_VERSION;
  return 0;
}
