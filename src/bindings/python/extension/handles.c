/* Allocating device memory and dropping a handle, without ctypes. */
#include "functions.h"

#include <cuhitch/buffer.h>
#include <cuhitch/status.h>

typedef union {
  void* address;
  cuhitch_status (*create)(int32_t, uint64_t, uint32_t, cuhitch_buffer*);
  cuhitch_status (*drop)(uint64_t);
} HandleFunction;

/* Gives 0 for any failure. The caller then takes the path on ctypes, which has the messages. */
static PyObject* allocate(PyObject* address, PyObject* size) {
  int overflow = 0;
  const long long bytes =
      PyLong_CheckExact(size) ? PyLong_AsLongLongAndOverflow(size, &overflow) : -1;
  cuhitch_buffer buffer = 0;
  if (bytes >= 0) {
    HandleFunction function;
    function.address = PyLong_AsVoidPtr(address);
    PyThreadState* thread = PyEval_SaveThread();
    function.create(CUHITCH_MEMORY_DEVICE, (uint64_t)bytes, 0, &buffer);
    PyEval_RestoreThread(thread);
  }
  return PyLong_FromUnsignedLongLong(buffer);
}

static PyObject* drop(PyObject* address, PyObject* handle) {
  HandleFunction function;
  function.address = PyLong_AsVoidPtr(address);
  const uint64_t number = PyLong_AsUnsignedLongLongMask(handle);
  PyThreadState* thread = PyEval_SaveThread();
  function.drop(number);
  PyEval_RestoreThread(thread);
  return Py_NewRef(Py_None);
}

PyObject* fast_handles(PyObject* module, PyObject* arguments) {
  (void)module;
  static PyMethodDef methods[] = {{"allocate", allocate, METH_O, NULL},
                                  {"drop", drop, METH_O, NULL}};
  PyObject* addresses[2] = {NULL, NULL};
  if (!PyArg_ParseTuple(arguments, "O!O!", &PyLong_Type, &addresses[0], &PyLong_Type,
                        &addresses[1])) {
    return NULL;
  }
  return Py_BuildValue("NN", PyCFunction_NewEx(&methods[0], addresses[0], NULL),
                       PyCFunction_NewEx(&methods[1], addresses[1], NULL));
}
