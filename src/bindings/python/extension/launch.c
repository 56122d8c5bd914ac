/* A subclass of Kernel whose call reads its arguments in C, and calls cuhitch_kernel_launch once.
 *
 * It knows the usual values. For each other one it calls the reader in Python, which also says what
 * is wrong with a value. So it gives the library what Kernel.__call__ would. */
#include "functions.h"

#include <cuhitch/status.h>
#include <string.h>
#include <structmember.h>

#include "arrays.h"
#include "config.h"

/* Python 3.12 took these two into the stable ABI with the values that they have had since 3.8. */
#define HAVE_VECTORCALL (1UL << 11)
#define ARGUMENTS_OFFSET ((size_t)1 << (8 * sizeof(size_t) - 1))

enum { MOST_ON_STACK = 32, HAS_RECORDS = 0x10000 };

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
  PyObject* keep;
  PyObject* finish;
  PyObject* python_call;
  /* The globals of torch.compiler once it is imported, and what finds them and its flag. */
  PyObject* compiler;
  PyObject* modules;
  PyObject* compiler_name;
  PyObject* flag_name;
  /* Where __slots__ lie in their objects. */
  Py_ssize_t handle;
  Py_ssize_t traits;
  Py_ssize_t device;
  Py_ssize_t writes;
  Py_ssize_t parameter_kinds;
  Py_ssize_t carriers;
  Py_ssize_t vectorcall_offset;
} bound;

/* Python counts its own tokens up from 1. */
static uint64_t last_token = UINT64_C(1) << 62U;

/* What one argument points to. */
typedef struct {
  ArrayOutcome outcome;
  cuhitch_array array;
} Room;

typedef struct {
  PyObject* kernel;
  PyObject* const* values;
  Py_ssize_t count;
  const char* kinds;
  Py_ssize_t kind_count;
  Config config;
  Frameworks frameworks;
  /* Null, or a dict from an argument's index to what Python's reader gave to hold. */
  PyObject* held;
  cuhitch_argument* arguments;
  Room* rooms;
} Call;

/* Each of the next four gives false, perhaps with an exception set, for what it does not know. */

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

/* _array.py lays out a buffer's traits. Python's reader gives the shape, where one is needed. */
static bool read_buffer(PyObject* value, char parameter, cuhitch_argument* argument,
                        cuhitch_array* array) {
  PyObject* handle = peek_slot(bound.handle, value);
  PyObject* number = peek_slot(bound.traits, value);
  if (handle == NULL || number == NULL || parameter == CUHITCH_PARAMETER_MDSPAN) return false;
  argument->kind = CUHITCH_ARGUMENT_BUFFER;
  argument->value.as_buffer = PyLong_AsUnsignedLongLongMask(handle);
  const uint32_t traits = (uint32_t)PyLong_AsLong(number);
  if (traits == 0) return true;
  array->struct_size = sizeof *array;
  array->element_type = (uint8_t)(traits >> 8U);
  array->flags = (uint8_t)traits;
  array->buffer = argument->value.as_buffer;
  array->rank = 0;
  argument->kind = CUHITCH_ARGUMENT_ARRAY;
  argument->value.as_pointer = array;
  return traits < HAS_RECORDS || parameter != CUHITCH_PARAMETER_SPAN;
}

static bool read_usual(Call* call, Py_ssize_t index, char parameter) {
  PyObject* value = call->values[index];
  cuhitch_argument* argument = &call->arguments[index];
  Room* room = &call->rooms[index];
  if (Py_IS_TYPE(value, bound.buffer_type)) {
    return read_buffer(value, parameter, argument, &room->array);
  }
  if (PyLong_CheckExact(value)) return read_integer(value, argument);
  if (PyFloat_CheckExact(value)) return read_float(value, argument);
  if (value == Py_None || PyBool_Check(value)) {
    argument->kind = value == Py_None ? CUHITCH_ARGUMENT_POINTER : CUHITCH_ARGUMENT_BOOL;
    argument->value.as_unsigned = value == Py_True;
    return true;
  }
  if (PyBytes_CheckExact(value)) {
    argument->kind = CUHITCH_ARGUMENT_BYTES;
    argument->value.as_pointer = PyBytes_AsString(value);
    argument->size = (uint64_t)Py_SIZE(value);
    return parameter != CUHITCH_PARAMETER_POINTER;
  }
  room->outcome = read_array(value, &call->frameworks, &room->array);
  if (room->outcome == READ_ARRAY && parameter == CUHITCH_PARAMETER_MDSPAN)
    room->outcome = NOT_READ;
  if (room->outcome != NOT_READ) {
    room->array.owner = ++last_token;
    argument->kind = CUHITCH_ARGUMENT_ARRAY;
    argument->value.as_pointer = &room->array;
    return true;
  }
  /* Where the kernel does not tell what it takes, a scalar's own type decides. */
  if (parameter == CUHITCH_PARAMETER_UNKNOWN || parameter == CUHITCH_PARAMETER_STRUCT) return false;
  const PyObject* plain = PyDict_GetItem(bound.scalar_types, (PyObject*)Py_TYPE(value));
  if (plain == (PyObject*)&PyFloat_Type) return read_float(value, argument);
  return plain == (PyObject*)&PyLong_Type && read_integer(value, argument);
}

/* From here on, false means that an exception is set. */

static bool read_in_python(Call* call, Py_ssize_t index) {
  if (PyErr_Occurred() != NULL && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
  PyErr_Clear();
  if (call->held == NULL) call->held = PyDict_New();
  if (call->held == NULL) return false;
  PyObject* read = PyObject_CallMethod(call->kernel, "_read", "nOO", index, call->values[index],
                                       call->config.stream);
  if (read == NULL) return false;
  memcpy(&call->arguments[index], PyBytes_AsString(PyTuple_GetItem(read, 0)),
         sizeof(cuhitch_argument));
  PyObject* key = PyLong_FromSsize_t(index);
  const bool is_held =
      key != NULL && PyDict_SetItem(call->held, key, PyTuple_GetItem(read, 1)) == 0;
  Py_XDECREF(key);
  Py_DECREF(read);
  return is_held;
}

static bool may_be_address(const cuhitch_argument* argument) {
  if (argument->kind == CUHITCH_ARGUMENT_ARRAY) {
    return (((const cuhitch_array*)argument->value.as_pointer)->flags & CUHITCH_ARRAY_WRAPPED) != 0;
  }
  return argument->kind != CUHITCH_ARGUMENT_BUFFER && argument->value.as_unsigned != 0;
}

static bool has_address(const Call* call) {
  const char* carriers = PyBytes_AsString(peek_slot(bound.carriers, call->kernel));
  /* The library refuses a wrong count. */
  if (call->count != call->kind_count) return false;
  for (Py_ssize_t index = 0; index < call->count; ++index) {
    if (carriers[index] && may_be_address(&call->arguments[index])) return true;
  }
  return false;
}

/* A launch that has no array of a framework's may still be part of that framework's capture. */
static bool read_arguments(Call* call) {
  bool has_stream = call->config.stream != Py_None;
  for (Py_ssize_t index = 0; index < call->count; ++index) {
    const char parameter = index < call->kind_count ? call->kinds[index] : (char)0;
    cuhitch_argument* argument = &call->arguments[index];
    argument->struct_size = sizeof *argument;
    argument->size = 0;
    call->rooms[index].outcome = NOT_READ;
    if (!read_usual(call, index, parameter) && !read_in_python(call, index)) return false;
    has_stream |= call->rooms[index].outcome != NOT_READ;
  }
  return (has_stream && !has_address(call)) ||
         add_framework_streams(peek_slot(bound.device, call->kernel), &call->config);
}

/* Takes over the result of a call. */
static bool succeeded(PyObject* result) {
  Py_XDECREF(result);
  return result != NULL;
}

/* As _arguments.finish, for the arrays that were read here. */
static bool finish_arrays(const Call* call, const char* writes) {
  Py_ssize_t written = 0;
  for (Py_ssize_t index = 0; index < call->count; ++index) {
    const Room* room = &call->rooms[index];
    written += room->outcome == READ_TENSOR && writes[index];
    if (room->outcome != NOT_READ && room->array.is_kept &&
        !succeeded(PyObject_CallFunction(bound.keep, "KO", (unsigned long long)room->array.owner,
                                         call->values[index]))) {
      return false;
    }
  }
  if (written == 0) return true;
  PyObject* tensors = PyTuple_New(written);
  if (tensors == NULL) return false;
  for (Py_ssize_t index = 0; written > 0; ++index) {
    if (call->rooms[index].outcome == READ_TENSOR && writes[index]) {
      PyTuple_SetItem(tensors, --written, Py_NewRef(call->values[index]));
    }
  }
  PyObject* result = PyObject_CallFunctionObjArgs(call->frameworks.raise_versions, tensors, NULL);
  Py_DECREF(tensors);
  return succeeded(result);
}

/* The kernel is queued, so a signal that came meanwhile must not cut this short. */
static bool finish(const Call* call, PyObject* writes) {
  PyObject* raised[3] = {NULL, NULL, NULL};
  if (PyErr_CheckSignals() != 0) PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
  const bool is_done = finish_arrays(call, PyBytes_AsString(writes)) &&
                       (call->held == NULL || succeeded(PyObject_CallFunctionObjArgs(
                                                  bound.finish, call->held, writes, NULL)));
  if (raised[0] != NULL) PyErr_Restore(raised[0], raised[1], raised[2]);
  return is_done && raised[0] == NULL;
}

static bool launch(Call* call, PyObject* names) {
  PyObject* handle = peek_slot(bound.handle, call->kernel);
  PyObject* kinds = peek_slot(bound.parameter_kinds, call->kernel);
  PyObject* writes = peek_slot(bound.writes, call->kernel);
  if (writes == NULL) return succeeded(PyObject_GetAttrString(call->kernel, "_writes"));
  call->kinds = PyBytes_AsString(kinds);
  call->kind_count = Py_SIZE(kinds);
  if (!read_config(call->values + call->count, names, &call->config) || !read_arguments(call)) {
    return false;
  }
  const cuhitch_kernel kernel = PyLong_AsUnsignedLongLongMask(handle);
  /* A launch blocks when the driver's queue is full. */
  PyThreadState* thread = PyEval_SaveThread();
  const cuhitch_status status =
      bound.launch(kernel, &call->config.flat, call->arguments, (uint64_t)call->count);
  PyEval_RestoreThread(thread);
  if (status != CUHITCH_OK) {
    return succeeded(
        PyObject_CallMethod(call->kernel, "_raise_launch_error", "in", status, call->count));
  }
  return (call->frameworks.reader == NULL && call->held == NULL) || finish(call, writes);
}

/* torch.export runs a program's own code, with this flag of torch.compiler.is_compiling set. */
static bool may_be_traced(void) {
  if (bound.compiler == NULL) {
    PyObject* module = PyDict_GetItem(bound.modules, bound.compiler_name);
    if (module == NULL || !PyModule_Check(module)) return false;
    bound.compiler = Py_NewRef(PyModule_GetDict(module));
  }
  return PyDict_GetItem(bound.compiler, bound.flag_name) == Py_True;
}

static PyObject* call_in_python(PyObject* kernel, PyObject* const* values, Py_ssize_t count,
                                PyObject* names) {
  PyObject* arguments = PyTuple_New(count + 1);
  PyObject* keywords = PyDict_New();
  bool is_ready = arguments != NULL && keywords != NULL;
  for (Py_ssize_t index = 0; is_ready && index <= count; ++index) {
    PyTuple_SetItem(arguments, index, Py_NewRef(index == 0 ? kernel : values[index - 1]));
  }
  for (Py_ssize_t index = 0; is_ready && names != NULL && index < Py_SIZE(names); ++index) {
    is_ready = PyDict_SetItem(keywords, PyTuple_GetItem(names, index), values[count + index]) == 0;
  }
  PyObject* result = is_ready ? PyObject_Call(bound.python_call, arguments, keywords) : NULL;
  Py_XDECREF(arguments);
  Py_XDECREF(keywords);
  return result;
}

static PyObject* call_kernel(PyObject* kernel, PyObject* const* values, size_t count_and_flag,
                             PyObject* names) {
  cuhitch_argument arguments[MOST_ON_STACK];
  Room rooms[MOST_ON_STACK];
  const size_t count = count_and_flag & ~ARGUMENTS_OFFSET;
  if (may_be_traced()) return call_in_python(kernel, values, (Py_ssize_t)count, names);
  const bool is_long = count > MOST_ON_STACK;
  Call call;
  call.kernel = kernel;
  call.values = values;
  call.count = (Py_ssize_t)count;
  call.frameworks = (Frameworks){.reader = NULL};
  call.held = NULL;
  call.arguments = is_long ? PyMem_Calloc(count, sizeof *arguments) : arguments;
  call.rooms = is_long ? PyMem_Calloc(count, sizeof *rooms) : rooms;
  const bool is_queued = call.arguments != NULL && call.rooms != NULL ? launch(&call, names)
                                                                      : succeeded(PyErr_NoMemory());
  Py_XDECREF(call.held);
  if (is_long) {
    PyMem_Free(call.arguments);
    PyMem_Free(call.rooms);
  }
  return is_queued ? Py_NewRef(Py_None) : NULL;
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
  /* Buffers and streams inherit the first one from Resource too. */
  if (!find_slot(kernel_type, "_handle", &bound.handle) ||
      !find_slot(kernel_type, "_parameter_kinds", &bound.parameter_kinds) ||
      !find_slot(kernel_type, "_carriers", &bound.carriers) ||
      !find_slot(kernel_type, "_writes", &bound.writes) ||
      !find_slot(kernel_type, "_device", &bound.device) ||
      !find_slot(buffer_type, "_traits", &bound.traits) || !bind_arrays(given) ||
      !bind_config(given, bound.handle)) {
    return NULL;
  }
  const Function function = {PyLong_AsVoidPtr(PyDict_GetItemString(given, "launch"))};
  bound.launch = function.launch;
  bound.buffer_type = (PyTypeObject*)buffer_type;
  bound.scalar_types = PyDict_GetItemString(given, "scalar_types");
  bound.keep = PyDict_GetItemString(given, "keep");
  bound.finish = PyDict_GetItemString(given, "finish");
  bound.python_call = PyObject_GetAttrString(kernel_type, "__call__");
  bound.modules = PyImport_GetModuleDict();
  bound.compiler_name = PyUnicode_InternFromString("torch.compiler");
  bound.flag_name = PyUnicode_InternFromString("_is_compiling_flag");
  return PyErr_Occurred() == NULL ? make_subclass(kernel_type) : NULL;
}
