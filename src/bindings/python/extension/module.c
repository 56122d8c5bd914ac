#include <cuhitch/library.h>

#include "functions.h"

static PyObject* is_main_interpreter(PyObject* module, PyObject* unused) {
  (void)module;
  (void)unused;
  return PyBool_FromLong(PyInterpreterState_GetID(PyInterpreterState_Get()) == 0);
}

/* This call makes the library a dependency of the extension, which is how Nuitka finds it. */
static PyObject* library_version(PyObject* module, PyObject* unused) {
  (void)module;
  (void)unused;
  return PyUnicode_FromString(cuhitch_version());
}

PyMODINIT_FUNC PyInit__extension(void) {
  static PyMethodDef methods[] = {
      {"fast_kernel_type", fast_kernel_type, METH_O, "Returns the fast subclass of Kernel."},
      {"fast_copy", fast_copy, METH_VARARGS, "Returns a function that makes a blocking copy."},
      {"fast_handles", fast_handles, METH_VARARGS, "Returns functions that allocate and drop."},
      {"xla_handler", xla_handler, METH_VARARGS, "Returns the capsule for XLA to call."},
      {"xla_add_kernel", xla_add_kernel, METH_VARARGS, "Gives that handler a kernel by name."},
      {"is_main_interpreter", is_main_interpreter, METH_NOARGS, NULL},
      {"library_version", library_version, METH_NOARGS, NULL},
      {NULL, NULL, 0, NULL},
  };
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cuhitch._extension",
                                   .m_methods = methods};
  return PyModuleDef_Init(&definition);
}
