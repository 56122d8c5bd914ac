/* The functions of cuhitch._extension. Each is given the addresses of what it calls. */
#ifndef EXTENSION_FUNCTIONS_H
#define EXTENSION_FUNCTIONS_H

#include <Python.h>

PyObject* fast_kernel_type(PyObject* module, PyObject* given);
PyObject* fast_handles(PyObject* module, PyObject* arguments);
PyObject* fast_copy(PyObject* module, PyObject* arguments);
PyObject* xla_handler(PyObject* module, PyObject* arguments);
PyObject* xla_add_kernel(PyObject* module, PyObject* arguments);

#endif
