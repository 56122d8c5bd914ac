#include "functions.h"

PyMODINIT_FUNC PyInit__extension(void) {
  static PyMethodDef methods[] = {
      {"fast_kernel_type", fast_kernel_type, METH_VARARGS, "Returns the fast subclass of Kernel."},
      {"fast_copy", fast_copy, METH_VARARGS, "Returns a function that makes a blocking copy."},
      {NULL, NULL, 0, NULL},
  };
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cuhitch._extension",
                                   .m_size = -1, .m_methods = methods};
  return PyModule_Create(&definition);
}
