/* A subclass of Kernel whose call goes straight to cuhitch_kernel_launch.
 *
 * It knows only the usual arguments. For any other, and for any mistake in the call, it calls
 * Kernel.__call__ instead, which is the whole launch on ctypes. So the two cannot disagree. */
#include "functions.h"

#include <cuhitch/kernel.h>
#include <cuhitch/status.h>
#include <stdbool.h>
#include <string.h>
#include <structmember.h>

/* Python 3.12 took these two into the stable ABI with the values that they have had since 3.8. */
#define HAVE_VECTORCALL (1UL << 11)
#define ARGUMENTS_OFFSET ((size_t)1 << (8 * sizeof(size_t) - 1))

enum { MAX_ARGUMENTS = 64, MAX_STRUCTS = 8 };
enum { GRID, BLOCK, SHARED_MEMORY, STREAM, KEYWORD_COUNT };

typedef PyObject* (*Vectorcall)(PyObject*, PyObject* const*, size_t, PyObject*);
typedef cuhitch_status (*Launch)(cuhitch_kernel, const cuhitch_launch_config*,
                                 const cuhitch_argument*, uint64_t);

/* Python's slots hold functions as data pointers, which ISO C has no cast for. */
typedef union {
  void* address;
  allocfunc allocate;
  Launch launch;
} Function;

/* Set once by fast_kernel_type, and kept for the life of the process. */
static struct {
  Launch launch;
  PyTypeObject* buffer_type;
  PyTypeObject* stream_type;
  PyObject* scalar_types;
  PyObject* python_call;
  PyObject* keywords[KEYWORD_COUNT];
  /* Where three __slots__ lie in their objects. */
  Py_ssize_t handle;
  Py_ssize_t capture;
  Py_ssize_t parameter_kinds;
  Py_ssize_t vectorcall_offset;
} bound;

/* A place in a program passes the same tuple of keywords each time. Guarded by Python's lock. */
static struct {
  PyObject* names;
  /* For each keyword, its index in the tuple or -1. */
  Py_ssize_t index[KEYWORD_COUNT];
} last_keywords;

typedef struct {
  cuhitch_launch_config config;
  cuhitch_argument arguments[MAX_ARGUMENTS];
  Py_buffer structs[MAX_STRUCTS];
  int struct_count;
} Call;

/* Each read_ function returns false, perhaps with an exception set, for what it does not know. */

/* Null if the slot is unset. The object keeps the reference. */
static PyObject* peek_slot(Py_ssize_t offset, PyObject* object) {
  return *(PyObject**)((char*)object + offset);
}

static bool read_handle(PyObject* object, uint64_t* handle) {
  PyObject* value = peek_slot(bound.handle, object);
  if (value == NULL) return false;
  *handle = PyLong_AsUnsignedLongLongMask(value);
  return true;
}

static bool read_count(PyObject* value, uint32_t* count) {
  if (!PyLong_CheckExact(value)) return false;
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
  *count = (uint32_t)number;
  return number >= 0 && number <= UINT32_MAX;
}

static inline bool read_extents(PyObject* value, uint32_t* extents) {
  extents[1] = extents[2] = 1;
  if (!PyTuple_CheckExact(value)) return read_count(value, extents);
  const Py_ssize_t count = Py_SIZE(value);
  if (count < 1 || count > 3) return false;
  for (Py_ssize_t axis = 0; axis < count; ++axis) {
    if (!read_count(PyTuple_GetItem(value, axis), &extents[axis])) return false;
  }
  return true;
}

static bool read_stream(PyObject* value, cuhitch_stream* stream) {
  if (value == Py_None) return true;
  /* A graph that is being recorded must come to hold the launch's buffers. */
  return Py_IS_TYPE(value, bound.stream_type) && peek_slot(bound.capture, value) == Py_None &&
         read_handle(value, stream);
}

static bool read_keywords(PyObject* names) {
  Py_CLEAR(last_keywords.names);
  for (int keyword = 0; keyword < KEYWORD_COUNT; ++keyword) last_keywords.index[keyword] = -1;
  for (Py_ssize_t index = 0; index < Py_SIZE(names); ++index) {
    const PyObject* name = PyTuple_GetItem(names, index);
    int keyword = 0;
    while (keyword < KEYWORD_COUNT && name != bound.keywords[keyword]) ++keyword;
    if (keyword == KEYWORD_COUNT) return false;
    last_keywords.index[keyword] = index;
  }
  if (last_keywords.index[GRID] < 0 || last_keywords.index[BLOCK] < 0) return false;
  last_keywords.names = Py_NewRef(names);
  return true;
}

static bool read_config(PyObject* const* values, PyObject* names, cuhitch_launch_config* config) {
  if (names == NULL || (names != last_keywords.names && !read_keywords(names))) return false;
  const Py_ssize_t* index = last_keywords.index;
  *config = (cuhitch_launch_config){.struct_size = sizeof *config};
  return read_extents(values[index[GRID]], config->grid) &&
         read_extents(values[index[BLOCK]], config->block) &&
         (index[SHARED_MEMORY] < 0 ||
          read_count(values[index[SHARED_MEMORY]], &config->shared_memory)) &&
         (index[STREAM] < 0 || read_stream(values[index[STREAM]], &config->stream));
}

static bool read_integer(PyObject* value, cuhitch_argument* argument) {
  int overflow = 0;
  argument->kind = CUHITCH_ARGUMENT_SIGNED;
  argument->value.as_signed = PyLong_AsLongLongAndOverflow(value, &overflow);
  return argument->value.as_signed != -1 || (overflow == 0 && PyErr_Occurred() == NULL);
}

static bool read_float(PyObject* value, cuhitch_argument* argument) {
  argument->kind = CUHITCH_ARGUMENT_FLOAT;
  argument->value.as_float = PyFloat_AsDouble(value);
  return argument->value.as_float != -1.0 || PyErr_Occurred() == NULL;
}

static bool read_struct(PyObject* value, cuhitch_argument* argument, Call* call) {
  /* Arrays take Python's path, which looks at where they are and at what they hold. */
  const bool is_bytes = PyBytes_CheckExact(value);
  if (call->struct_count == MAX_STRUCTS || (!is_bytes && PySequence_Check(value))) return false;
  Py_buffer* view = &call->structs[call->struct_count];
  if (PyObject_GetBuffer(value, view, PyBUF_SIMPLE) != 0) return false;
  ++call->struct_count;
  argument->kind = CUHITCH_ARGUMENT_BYTES;
  argument->value.as_pointer = view->buf;
  argument->size = (uint64_t)view->len;
  return true;
}

/* Structs and NumPy's scalars, whose meaning depends on the parameter. */
static bool read_typed(PyObject* kernel, Py_ssize_t index, PyObject* value, Call* call) {
  PyObject* kinds = peek_slot(bound.parameter_kinds, kernel);
  if (kinds == NULL || index >= PyBytes_Size(kinds)) return false;
  const char parameter = PyBytes_AsString(kinds)[index];
  cuhitch_argument* argument = &call->arguments[index];
  if (parameter == CUHITCH_PARAMETER_UNKNOWN) return false;
  if (parameter == CUHITCH_PARAMETER_STRUCT) return read_struct(value, argument, call);
  const PyObject* plain = PyDict_GetItem(bound.scalar_types, (PyObject*)Py_TYPE(value));
  if (plain == (PyObject*)&PyFloat_Type) return read_float(value, argument);
  return plain == (PyObject*)&PyLong_Type && read_integer(value, argument);
}

static bool read_argument(PyObject* kernel, Py_ssize_t index, PyObject* value, Call* call) {
  cuhitch_argument* argument = &call->arguments[index];
  argument->struct_size = sizeof *argument;
  argument->size = 0;
  if (Py_IS_TYPE(value, bound.buffer_type)) {
    argument->kind = CUHITCH_ARGUMENT_BUFFER;
    return read_handle(value, &argument->value.as_buffer);
  }
  if (PyLong_CheckExact(value)) return read_integer(value, argument);
  if (PyFloat_CheckExact(value)) return read_float(value, argument);
  if (value == Py_None || PyBool_Check(value)) {
    argument->kind = value == Py_None ? CUHITCH_ARGUMENT_POINTER : CUHITCH_ARGUMENT_BOOL;
    argument->value.as_unsigned = value == Py_True;
    return true;
  }
  return read_typed(kernel, index, value, call);
}

static PyObject* call_python(PyObject* kernel, PyObject* const* values, Py_ssize_t count,
                             PyObject* names) {
  PyObject* positional = PyTuple_New(count + 1);
  PyObject* keywords = positional != NULL ? PyDict_New() : NULL;
  bool ready = keywords != NULL;
  for (Py_ssize_t index = 0; ready && index <= count; ++index) {
    PyObject* value = Py_NewRef(index == 0 ? kernel : values[index - 1]);
    ready = PyTuple_SetItem(positional, index, value) == 0;
  }
  for (Py_ssize_t index = 0; ready && names != NULL && index < Py_SIZE(names); ++index) {
    ready = PyDict_SetItem(keywords, PyTuple_GetItem(names, index), values[count + index]) == 0;
  }
  PyObject* result = ready ? PyObject_Call(bound.python_call, positional, keywords) : NULL;
  Py_XDECREF(positional);
  Py_XDECREF(keywords);
  return result;
}

static PyObject* call_kernel(PyObject* kernel, PyObject* const* values, size_t count_and_flag,
                             PyObject* names) {
  const Py_ssize_t count = (Py_ssize_t)(count_and_flag & ~ARGUMENTS_OFFSET);
  Call call;
  call.struct_count = 0;
  cuhitch_kernel handle = 0;
  bool known = count <= MAX_ARGUMENTS && read_handle(kernel, &handle) &&
               read_config(values + count, names, &call.config);
  for (Py_ssize_t index = 0; known && index < count; ++index) {
    known = read_argument(kernel, index, values[index], &call);
  }

  cuhitch_status status = CUHITCH_OK;
  if (known) {
    /* A launch blocks when the driver's queue is full. */
    PyThreadState* thread = PyEval_SaveThread();
    status = bound.launch(handle, &call.config, call.arguments, (uint64_t)count);
    PyEval_RestoreThread(thread);
  } else {
    PyErr_Clear();
  }
  while (call.struct_count > 0) PyBuffer_Release(&call.structs[--call.struct_count]);

  if (!known) return call_python(kernel, values, count, names);
  if (status != CUHITCH_OK) {
    return PyObject_CallMethod(kernel, "_raise_launch_error", "in", (int)status, count);
  }
  return Py_NewRef(Py_None);
}

static PyObject* allocate_kernel(PyTypeObject* type, Py_ssize_t item_count) {
  PyObject* kernel = PyType_GenericAlloc(type, item_count);
  if (kernel != NULL) *(Vectorcall*)((char*)kernel + bound.vectorcall_offset) = call_kernel;
  return kernel;
}

/* A class written in Python cannot have a vectorcall before 3.12, so the subclass is made here,
 * with room for the function's address behind the slots of its base. */
static PyObject* make_subclass(PyObject* base) {
  PyObject* base_size = PyObject_GetAttrString(base, "__basicsize__");
  if (base_size == NULL) return NULL;
  bound.vectorcall_offset = PyLong_AsSsize_t(base_size);
  Py_DECREF(base_size);

  PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, bound.vectorcall_offset, READONLY, NULL},
      {NULL, 0, 0, 0, NULL},
  };
  const Function allocate = {.allocate = allocate_kernel};
  PyType_Slot slots[] = {{Py_tp_members, members}, {Py_tp_alloc, allocate.address}, {0, NULL}};
  const size_t size = (size_t)bound.vectorcall_offset + sizeof(Vectorcall);
  PyType_Spec spec = {"cuhitch.Kernel", (int)size, 0, Py_TPFLAGS_DEFAULT | HAVE_VECTORCALL, slots};
  return PyType_FromSpecWithBases(&spec, base);
}

static bool find_slot(PyObject* type, const char* name, Py_ssize_t* offset) {
  for (PyTypeObject* in = (PyTypeObject*)type; in != NULL; in = PyType_GetSlot(in, Py_tp_base)) {
    const PyMemberDef* member = PyType_GetSlot(in, Py_tp_members);
    for (; member != NULL && member->name != NULL; ++member) {
      *offset = member->offset;
      if (member->type == T_OBJECT_EX && strcmp(member->name, name) == 0) return true;
    }
  }
  PyErr_Format(PyExc_TypeError, "%R has no slot %s", type, name);
  return false;
}

PyObject* fast_kernel_type(PyObject* module, PyObject* arguments) {
  (void)module;
  PyObject* kernel_type = NULL;
  PyObject* buffer_type = NULL;
  PyObject* stream_type = NULL;
  PyObject* scalar_types = NULL;
  PyObject* address = NULL;
  if (!PyArg_ParseTuple(arguments, "OOOOO", &kernel_type, &buffer_type, &stream_type, &scalar_types,
                        &address) ||
      /* All three types inherit this one from Resource. */
      !find_slot(kernel_type, "_handle", &bound.handle) ||
      !find_slot(kernel_type, "_parameter_kinds", &bound.parameter_kinds) ||
      !find_slot(stream_type, "_capture", &bound.capture)) {
    return NULL;
  }
  const char* const keywords[KEYWORD_COUNT] = {"grid", "block", "shared_memory", "stream"};
  for (int keyword = 0; keyword < KEYWORD_COUNT; ++keyword) {
    bound.keywords[keyword] = PyUnicode_InternFromString(keywords[keyword]);
    if (bound.keywords[keyword] == NULL) return NULL;
  }
  const Function launch = {PyLong_AsVoidPtr(address)};
  if (PyErr_Occurred() != NULL) return NULL;
  bound.python_call = PyObject_GetAttrString(kernel_type, "__call__");
  if (bound.python_call == NULL) return NULL;
  bound.launch = launch.launch;
  bound.buffer_type = (PyTypeObject*)Py_NewRef(buffer_type);
  bound.stream_type = (PyTypeObject*)Py_NewRef(stream_type);
  bound.scalar_types = Py_NewRef(scalar_types);
  return make_subclass(kernel_type);
}
