/* Blocking copies between a buffer and Python's memory, without ctypes.
 *
 * For anything unusual, and for any mistake, a copy does nothing and returns False. The caller then
 * takes the path on ctypes, which has the messages. */
#include "functions.h"

#include <cuhitch/buffer.h>
#include <cuhitch/status.h>
#include <stdbool.h>
#include <string.h>

/* The items of the tuple that fast_copy is given. */
enum { ADDRESS, FILLS_HOST, RAISE_ERROR };
/* Those of a copy. */
enum { HANDLE, OFFSET, HOST, ARGUMENT_COUNT };

typedef union {
  void* address;
  cuhitch_status (*write)(cuhitch_buffer, uint64_t, const void*, uint64_t);
  cuhitch_status (*read)(cuhitch_buffer, uint64_t, void*, uint64_t);
} CopyFunction;

static bool read_number(PyObject* value, uint64_t* number) {
  if (!PyLong_CheckExact(value)) return false;
  int overflow = 0;
  const long long read = PyLong_AsLongLongAndOverflow(value, &overflow);
  *number = (uint64_t)read;
  return read >= 0;
}

static PyObject* copy(PyObject* bound, PyObject* const* arguments, Py_ssize_t count) {
  cuhitch_buffer handle = 0;
  uint64_t offset = 0;
  if (count != ARGUMENT_COUNT || !read_number(arguments[HANDLE], &handle) ||
      !read_number(arguments[OFFSET], &offset)) {
    return Py_NewRef(Py_False);
  }
  const bool fills_host = PyTuple_GetItem(bound, FILLS_HOST) == Py_True;
  Py_buffer view;
  if (PyObject_GetBuffer(arguments[HOST], &view, PyBUF_FULL_RO) != 0) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
    PyErr_Clear();
    return Py_NewRef(Py_False);
  }
  /* An O may stand for Python objects. */
  const bool is_usual = PyBuffer_IsContiguous(&view, 'C') && !(fills_host && view.readonly) &&
                        (view.format == NULL || strchr(view.format, 'O') == NULL);
  cuhitch_status status = CUHITCH_OK;
  if (is_usual) {
    CopyFunction function;
    function.address = PyLong_AsVoidPtr(PyTuple_GetItem(bound, ADDRESS));
    PyThreadState* thread = PyEval_SaveThread();
    status = fills_host ? function.read(handle, offset, view.buf, (uint64_t)view.len)
                        : function.write(handle, offset, view.buf, (uint64_t)view.len);
    PyEval_RestoreThread(thread);
  }
  /* Before the release, which can run Python code that replaces the last error. */
  PyObject* result = status == CUHITCH_OK
                         ? PyBool_FromLong(is_usual)
                         : PyObject_CallFunction(PyTuple_GetItem(bound, RAISE_ERROR), "i", status);
  PyBuffer_Release(&view);
  return result;
}

PyObject* fast_copy(PyObject* module, PyObject* arguments) {
  (void)module;
  static PyMethodDef method = {"copy", (PyCFunction)(void (*)(void))copy, METH_FASTCALL, NULL};
  PyObject* item = NULL;
  if (!PyArg_ParseTuple(arguments, "O!O!O", &PyLong_Type, &item, &PyBool_Type, &item, &item)) {
    return NULL;
  }
  return PyCFunction_NewEx(&method, arguments, NULL);
}
