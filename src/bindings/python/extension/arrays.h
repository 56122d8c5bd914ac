/* Other libraries' arrays and streams in a launch. _launch.py is the whole of it on ctypes.
 *
 * A function that gives a bool gives false, perhaps with an exception set, for what it does not
 * know. Python's lock guards all that is remembered here. */
#ifndef EXTENSION_ARRAYS_H
#define EXTENSION_ARRAYS_H

#include <Python.h>
#include <cuhitch/types.h>
#include <stdbool.h>

enum { MAX_ARGUMENTS = 64 };

typedef struct {
  /* Borrowed from the call. */
  PyObject* object;
  void* address;
  uint64_t size;
  /* A CUHITCH_ELEMENT_ number. */
  int element;
  bool is_contiguous;
  bool has_table;
  /* Set only with a table. */
  bool is_complex;
} Array;

typedef struct {
  int count;
  /* Set by the first array. The others must agree. */
  PyObject* reader;
  uintptr_t current;
  Array items[MAX_ARGUMENTS];
} Arrays;

/* Where a launch runs. */
typedef struct {
  /* A Stream, owned; null for the default stream. */
  PyObject* stream;
  cuhitch_stream handle;
  /* The native stream, if it is another library's or the default one. */
  uintptr_t native;
  bool has_native;
  bool is_named;
} Queue;

/* What the arrays need around a launch. */
typedef struct {
  /* Owned. The stream that the launch must come after, if there is one, and maybe before too. */
  Queue other;
  bool comes_after;
  bool comes_before;
  /* An owned tuple of the arrays to keep, or null. */
  PyObject* kept;
  uint64_t kept_size;
} Plan;

/* Takes what it needs from the dict that fast_kernel_type is given. */
bool bind_arrays(PyObject* given, Py_ssize_t handle_offset, Py_ssize_t wrapped_offset);

bool read_queue(PyObject* stream, Queue* queue);
/* Adds the array, which must be on this device. */
bool read_array(PyObject* object, long device, Arrays* arrays);
/* Chooses the stream, if none is named. */
bool plan_launch(const Arrays* arrays, long device, Queue* queue, Plan* plan);
/* Without Python's lock. */
cuhitch_status order_streams(cuhitch_stream waiting, cuhitch_stream awaited);
/* After the launch. Here false is a failure. */
bool keep_arrays(cuhitch_kernel kernel, const Queue* queue, const Plan* plan);
/* A handle of another library's stream may have outlived that stream, or its context. */
void forget_streams(void);

#endif
