/* PyTorch's and CuPy's arrays, read as _frameworks.py reads them, but faster. Python's lock guards
 * all that is remembered here. */
#ifndef EXTENSION_ARRAYS_H
#define EXTENSION_ARRAYS_H

#include <Python.h>
#include <cuhitch/kernel.h>
#include <stdbool.h>

/* What the arrays of one launch share. It starts as zeros. */
typedef struct {
  /* The entry in array_types of the last array, its device, and its current stream there. */
  PyObject* reader;
  int32_t device;
  void* home;
  /* Borrowed; null until a tensor is read. */
  PyObject* raise_versions;
} Frameworks;

typedef enum { NOT_READ, READ_TENSOR, READ_ARRAY } ArrayOutcome;

/* Takes what it needs from the dict that fast_kernel_type is given. */
bool bind_arrays(PyObject* given);

/* Fills in all but the owner, and the shape of a tensor alone. With NOT_READ an exception may be
 * set. */
ArrayOutcome read_array(PyObject* object, Frameworks* frameworks, cuhitch_array* array);

/* Takes over the reference, which may be null. False, perhaps with an exception, for no number. */
bool take_number(PyObject* value, uint64_t* number);

#endif
