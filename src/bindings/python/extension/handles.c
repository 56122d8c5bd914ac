/* Allocating device memory and dropping a handle, without ctypes. */
#include "functions.h"

#include <cuhitch/buffer.h>
#include <cuhitch/status.h>

typedef union {
  void* address;
  cuhitch_status (*create)(int32_t, uint64_t, uint32_t, cuhitch_buffer*);
  cuhitch_status (*create_async)(cuhitch_pool, uint64_t, cuhitch_stream, cuhitch_buffer*);
  cuhitch_status (*drop)(uint64_t);
} HandleFunction;

/* Takes a size, and a stream's handle or None. Gives 0 for any failure. The caller then takes the
 * path on ctypes, which has the messages. */
static PyObject* allocate(PyObject* addresses, PyObject* const* arguments, Py_ssize_t count) {
  int overflow = 0;
  const long long bytes = count == 2 && PyLong_CheckExact(arguments[0])
                              ? PyLong_AsLongLongAndOverflow(arguments[0], &overflow)
                              : -1;
  cuhitch_buffer buffer = 0;
  if (bytes >= 0) {
    const int has_stream = arguments[1] != Py_None;
    const cuhitch_stream stream = has_stream ? PyLong_AsUnsignedLongLongMask(arguments[1]) : 0;
    HandleFunction function;
    function.address = PyLong_AsVoidPtr(PyTuple_GetItem(addresses, has_stream));
    PyThreadState* thread = PyEval_SaveThread();
    if (has_stream) {
      function.create_async(0, (uint64_t)bytes, stream, &buffer);
    } else {
      function.create(CUHITCH_MEMORY_DEVICE, (uint64_t)bytes, 0, &buffer);
    }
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
  static PyMethodDef methods[] = {
      {"allocate", (PyCFunction)(void (*)(void))allocate, METH_FASTCALL, NULL},
      {"drop", drop, METH_O, NULL}};
  PyObject* address = NULL;
  if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyLong_Type, &address, &PyLong_Type, &address,
                        &PyLong_Type, &address)) {
    return NULL;
  }
  return Py_BuildValue("NN", PyCFunction_NewEx(&methods[0], arguments, NULL),
                       PyCFunction_NewEx(&methods[1], address, NULL));
}
