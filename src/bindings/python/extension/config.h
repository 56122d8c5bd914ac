/* The keywords of a launch. A function that gives false has set an exception. */
#ifndef EXTENSION_CONFIG_H
#define EXTENSION_CONFIG_H

#include <Python.h>
#include <cuhitch/kernel.h>
#include <stdbool.h>

enum { MAX_ATTRIBUTES = 3, MAX_FRAMEWORKS = 2 };

typedef struct {
  cuhitch_launch_config flat;
  /* Borrowed from the call; None if no stream is named. */
  PyObject* stream;
  cuhitch_launch_attribute attributes[MAX_ATTRIBUTES];
  void* framework_streams[MAX_FRAMEWORKS];
} Config;

/* Takes what it needs from the dict that fast_kernel_type is given. */
bool bind_config(PyObject* given, Py_ssize_t handle_offset);

/* `names` is the tuple of a vectorcall, and may be null. */
bool read_config(PyObject* const* values, PyObject* names, Config* config);

/* The current streams of the frameworks that are in use. */
bool add_framework_streams(PyObject* device, Config* config);

/* What lies in one of an object's __slots__, or null. The object keeps the reference. */
static inline PyObject* peek_slot(Py_ssize_t offset, PyObject* object) {
  return *(PyObject**)((char*)object + offset);
}

#endif
