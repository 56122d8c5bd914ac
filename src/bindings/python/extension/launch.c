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

#include "arrays.h"

/* Python 3.12 took these two into the stable ABI with the values that they have had since 3.8. */
#define HAVE_VECTORCALL (1UL << 11)
#define ARGUMENTS_OFFSET ((size_t)1 << (8 * sizeof(size_t) - 1))

enum { MAX_STRUCTS = 8, MAX_ATTRIBUTES = 3, READ_ONLY_ELEMENTS = 64 };
enum {
  GRID,
  BLOCK,
  SHARED_MEMORY,
  STREAM,
  CLUSTER,
  COOPERATIVE,
  DEPENDENT,
  STRIDED,
  KEYWORD_COUNT
};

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
  PyObject* scalar_types;
  PyObject* python_call;
  PyObject* keywords[KEYWORD_COUNT];
  /* Where __slots__ lie in their objects. */
  Py_ssize_t handle;
  Py_ssize_t element;
  Py_ssize_t device;
  Py_ssize_t accepted;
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
  Queue queue;
  Plan plan;
  bool is_strided;
  int struct_count;
  cuhitch_argument arguments[MAX_ARGUMENTS];
  Arrays arrays;
  Py_buffer structs[MAX_STRUCTS];
  cuhitch_launch_attribute attributes[MAX_ATTRIBUTES];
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

static void add_attribute(Call* call, int32_t id, uint32_t x, uint32_t y, uint32_t z) {
  call->config.attributes = call->attributes;
  call->attributes[call->config.attribute_count++] =
      (cuhitch_launch_attribute){sizeof(cuhitch_launch_attribute), id, {x, y, z}};
}

static bool read_options(PyObject* const* values, const Py_ssize_t* index, Call* call) {
  if (index[CLUSTER] >= 0 && values[index[CLUSTER]] != Py_None) {
    uint32_t extents[3];
    if (!read_extents(values[index[CLUSTER]], extents)) return false;
    add_attribute(call, CUHITCH_LAUNCH_CLUSTER, extents[0], extents[1], extents[2]);
  }
  for (int keyword = COOPERATIVE; keyword <= STRIDED; ++keyword) {
    if (index[keyword] < 0 || values[index[keyword]] == Py_False) continue;
    if (values[index[keyword]] != Py_True) return false;
    if (keyword == COOPERATIVE) add_attribute(call, CUHITCH_LAUNCH_COOPERATIVE, 1, 0, 0);
    if (keyword == DEPENDENT) add_attribute(call, CUHITCH_LAUNCH_DEPENDENT, 1, 0, 0);
    if (keyword == STRIDED) call->is_strided = true;
  }
  return true;
}

/* The stream comes last: reading it can run Python code, and so another launch. */
static bool read_config(PyObject* const* values, PyObject* names, Call* call) {
  if (names == NULL || (names != last_keywords.names && !read_keywords(names))) return false;
  const Py_ssize_t* index = last_keywords.index;
  cuhitch_launch_config* config = &call->config;
  *config = (cuhitch_launch_config){.struct_size = sizeof *config};
  return read_extents(values[index[GRID]], config->grid) &&
         read_extents(values[index[BLOCK]], config->block) &&
         (index[SHARED_MEMORY] < 0 ||
          read_count(values[index[SHARED_MEMORY]], &config->shared_memory)) &&
         read_options(values, index, call) &&
         (index[STREAM] < 0 || values[index[STREAM]] == Py_None ||
          read_queue(values[index[STREAM]], &call->queue));
}

static bool accepts_element(PyObject* kernel, Py_ssize_t index, long element) {
  if (element == CUHITCH_ELEMENT_UNKNOWN) return true;
  PyObject* accepted = peek_slot(bound.accepted, kernel);
  uint64_t masks[2];
  if (accepted == NULL || index >= Py_SIZE(accepted) / (Py_ssize_t)sizeof masks) return false;
  memcpy(masks, PyBytes_AsString(accepted) + ((size_t)index * sizeof masks), sizeof masks);
  return ((masks[element / READ_ONLY_ELEMENTS] >> (element % READ_ONLY_ELEMENTS)) & 1U) != 0;
}

static long device_of(PyObject* kernel) {
  PyObject* device = peek_slot(bound.device, kernel);
  return device != NULL ? PyLong_AsLong(device) : -1;
}

static bool read_foreign(PyObject* kernel, Py_ssize_t index, PyObject* value, Call* call) {
  if (!read_array(value, device_of(kernel), &call->arrays)) return false;
  const Array* array = &call->arrays.items[call->arrays.count - 1];
  call->arguments[index].kind = CUHITCH_ARGUMENT_POINTER;
  call->arguments[index].value.as_pointer = array->address;
  return (array->is_contiguous || call->is_strided) &&
         accepts_element(kernel, index, array->element);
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

/* Arrays, structs and NumPy's scalars, whose meaning depends on the parameter. */
static bool read_typed(PyObject* kernel, Py_ssize_t index, PyObject* value, Call* call) {
  PyObject* kinds = peek_slot(bound.parameter_kinds, kernel);
  if (kinds == NULL || index >= PyBytes_Size(kinds)) return false;
  const char parameter = PyBytes_AsString(kinds)[index];
  cuhitch_argument* argument = &call->arguments[index];
  if (parameter == CUHITCH_PARAMETER_POINTER || parameter == CUHITCH_PARAMETER_UNKNOWN) {
    return read_foreign(kernel, index, value, call);
  }
  if (parameter == CUHITCH_PARAMETER_STRUCT) return read_struct(value, argument, call);
  const PyObject* plain = PyDict_GetItem(bound.scalar_types, (PyObject*)Py_TYPE(value));
  if (plain == (PyObject*)&PyFloat_Type) return read_float(value, argument);
  if (plain == (PyObject*)&PyLong_Type) return read_integer(value, argument);
  return parameter == CUHITCH_PARAMETER_INTEGER && read_foreign(kernel, index, value, call);
}

static bool read_argument(PyObject* kernel, Py_ssize_t index, PyObject* value, Call* call) {
  cuhitch_argument* argument = &call->arguments[index];
  argument->struct_size = sizeof *argument;
  argument->size = 0;
  if (Py_IS_TYPE(value, bound.buffer_type)) {
    argument->kind = CUHITCH_ARGUMENT_BUFFER;
    PyObject* element = peek_slot(bound.element, value);
    return element != NULL && accepts_element(kernel, index, PyLong_AsLong(element)) &&
           read_handle(value, &argument->value.as_buffer);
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

static bool read_call(PyObject* kernel, PyObject* const* values, Py_ssize_t count, PyObject* names,
                      Call* call) {
  if (count > MAX_ARGUMENTS || !read_config(values + count, names, call)) return false;
  for (Py_ssize_t index = 0; index < count; ++index) {
    if (!read_argument(kernel, index, values[index], call)) return false;
  }
  return call->arrays.count == 0 ||
         plan_launch(&call->arrays, device_of(kernel), &call->queue, &call->plan);
}

/* A launch blocks when the driver's queue is full, so it goes without Python's lock. */
static bool launch(cuhitch_kernel kernel, Py_ssize_t count, Call* call) {
  const Plan* plan = &call->plan;
  const cuhitch_stream stream = call->config.stream = call->queue.handle;
  PyThreadState* thread = PyEval_SaveThread();
  const bool is_queued =
      (!plan->comes_after || order_streams(stream, plan->other.handle) == CUHITCH_OK) &&
      bound.launch(kernel, &call->config, call->arguments, (uint64_t)count) == CUHITCH_OK;
  /* This fails only in a context that has faulted, where the next wait says so. */
  if (is_queued && plan->comes_before) order_streams(plan->other.handle, stream);
  PyEval_RestoreThread(thread);
  if (!is_queued) forget_streams();
  return is_queued;
}

static PyObject* call_kernel(PyObject* kernel, PyObject* const* values, size_t count_and_flag,
                             PyObject* names) {
  const Py_ssize_t count = (Py_ssize_t)(count_and_flag & ~ARGUMENTS_OFFSET);
  Call call;
  call.queue = (Queue){.has_native = true};
  call.plan = (Plan){.kept = NULL};
  call.is_strided = false;
  call.struct_count = call.arrays.count = 0;
  cuhitch_kernel handle = 0;
  const bool is_queued = read_handle(kernel, &handle) &&
                         read_call(kernel, values, count, names, &call) &&
                         launch(handle, count, &call);
  if (is_queued && call.plan.kept != NULL) keep_arrays(handle, &call.queue, &call.plan);
  if (!is_queued && PyErr_ExceptionMatches(PyExc_Exception)) PyErr_Clear();

  while (call.struct_count > 0) PyBuffer_Release(&call.structs[--call.struct_count]);
  Py_XDECREF(call.queue.stream);
  Py_XDECREF(call.plan.other.stream);
  Py_XDECREF(call.plan.kept);
  if (PyErr_Occurred() != NULL) return NULL;
  return is_queued ? Py_NewRef(Py_None) : call_python(kernel, values, count, names);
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

PyObject* fast_kernel_type(PyObject* module, PyObject* given) {
  (void)module;
  /* Never released, so its items can be borrowed for good. */
  Py_INCREF(given);
  PyObject* kernel_type = PyDict_GetItemString(given, "Kernel");
  PyObject* buffer_type = PyDict_GetItemString(given, "Buffer");
  Py_ssize_t wrapped = 0;
  /* All three types inherit the first one from Resource. */
  if (!find_slot(kernel_type, "_handle", &bound.handle) ||
      !find_slot(kernel_type, "_parameter_kinds", &bound.parameter_kinds) ||
      !find_slot(kernel_type, "_accepted", &bound.accepted) ||
      !find_slot(kernel_type, "_device", &bound.device) ||
      !find_slot(buffer_type, "_element", &bound.element) ||
      !find_slot(PyDict_GetItemString(given, "Stream"), "_wrapped", &wrapped) ||
      !bind_arrays(given, bound.handle, wrapped)) {
    return NULL;
  }
  const char* const keywords[KEYWORD_COUNT] = {
      "grid", "block", "shared_memory", "stream", "cluster", "cooperative", "dependent", "strided"};
  for (int keyword = 0; keyword < KEYWORD_COUNT; ++keyword) {
    bound.keywords[keyword] = PyUnicode_InternFromString(keywords[keyword]);
    if (bound.keywords[keyword] == NULL) return NULL;
  }
  const Function function = {PyLong_AsVoidPtr(PyDict_GetItemString(given, "kernel_launch"))};
  bound.python_call = PyObject_GetAttrString(kernel_type, "__call__");
  if (bound.python_call == NULL) return NULL;
  bound.launch = function.launch;
  bound.buffer_type = (PyTypeObject*)buffer_type;
  bound.scalar_types = PyDict_GetItemString(given, "scalar_types");
  return make_subclass(kernel_type);
}
