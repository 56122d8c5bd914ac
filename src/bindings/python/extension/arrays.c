#include "arrays.h"

#include <cuhitch/status.h>

/* As DLPack 1.3 lays them out. */
typedef struct {
  void* data;
  int32_t device_type;
  int32_t device;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t* shape;
  const int64_t* strides;
  uint64_t byte_offset;
} Tensor;

typedef struct {
  uint32_t version[2];
  void* unused[4];
  int (*describe)(void* object, Tensor* tensor);
  int (*current_stream)(int32_t device_type, int32_t device, void** stream);
} ExchangeTable;

enum {
  DLPACK_CUDA = 2,
  DLPACK_COMPLEX = 5,
  DLPACK_CODES = 16,
  DLPACK_SIZES = 17,
  LEGACY_STREAM = 1
};
enum {
  DATA,
  POINTER,
  DEVICE_ID,
  DTYPE,
  BYTE_COUNT,
  IS_CONTIGUOUS,
  IS_NEGATED,
  IS_CONJUGATED,
  STORAGE,
  IS_RESIZABLE,
  RECORD_STREAM,
  NAME_COUNT
};
enum { MAX_STREAMS = 128, ADMITTED_COUNT = 2048, LAUNCHES_PER_LOOK = 32, BYTES_PER_LOOK = 1 << 26 };

static struct {
  union {
    void* address;
    cuhitch_status (*call)(cuhitch_stream, cuhitch_stream);
  } wait_stream;
  union {
    void* address;
    cuhitch_status (*call)(uint64_t, cuhitch_stream, uint64_t, uint64_t);
  } keep_for_work;
  PyObject* stream_type;
  PyObject* wrap_stream;
  PyObject* native_attributes;
  PyObject* open_captures;
  PyObject* array_types;
  PyObject* element_types;
  PyObject* follows_framework;
  PyObject* tensor_types;
  PyObject* torch_streams;
  PyObject* kept;
  PyObject* tokens;
  PyObject* throttle;
  PyObject* names[NAME_COUNT];
  const char* dlpack_elements;
  Py_ssize_t handle_offset;
  Py_ssize_t wrapped_offset;
  /* From native streams to Streams. */
  PyObject* streams;
} package;

/* Asking a tensor whether it is a plain view, and telling its framework of a stream, each cost a
 * good part of a launch. Both hold for as long as that object has that memory. */
typedef struct {
  PyObject* weak_reference;
  void* address;
  uintptr_t stream;
  bool is_on_current;
  bool is_entrusted;
} Admitted;

static Admitted admitted[ADMITTED_COUNT];

/* What has been kept since Python last looked for finished work. */
static struct {
  int launches;
  uint64_t size;
} unlooked;

bool bind_arrays(PyObject* given, Py_ssize_t handle_offset, Py_ssize_t wrapped_offset) {
  package.wait_stream.address = PyLong_AsVoidPtr(PyDict_GetItemString(given, "stream_wait_stream"));
  package.keep_for_work.address = PyLong_AsVoidPtr(PyDict_GetItemString(given, "keep_for_work"));
  package.stream_type = PyDict_GetItemString(given, "Stream");
  package.wrap_stream = PyDict_GetItemString(given, "wrap_stream");
  package.native_attributes = PyDict_GetItemString(given, "native_attributes");
  package.open_captures = PyDict_GetItemString(given, "open_captures");
  package.array_types = PyDict_GetItemString(given, "array_types");
  package.element_types = PyDict_GetItemString(given, "element_types");
  package.follows_framework = PyDict_GetItemString(given, "follows_framework");
  package.tensor_types = PyDict_GetItemString(given, "tensor_types");
  package.torch_streams = PyDict_GetItemString(given, "torch_streams");
  package.kept = PyDict_GetItemString(given, "kept");
  package.tokens = PyDict_GetItemString(given, "tokens");
  package.throttle = PyDict_GetItemString(given, "throttle");
  package.dlpack_elements = PyBytes_AsString(PyDict_GetItemString(given, "dlpack_elements"));
  package.handle_offset = handle_offset;
  package.wrapped_offset = wrapped_offset;
  package.streams = PyDict_New();
  const char* const names[NAME_COUNT] = {
      "data",   "ptr",     "device_id",       "dtype",     "nbytes",       "_c_contiguous",
      "is_neg", "is_conj", "untyped_storage", "resizable", "record_stream"};
  for (int name = 0; name < NAME_COUNT; ++name) {
    package.names[name] = PyUnicode_InternFromString(names[name]);
  }
  return PyErr_Occurred() == NULL;
}

/* Takes over the reference, which may be null. */
static bool take_number(PyObject* value, uint64_t* number) {
  if (value == NULL) return false;
  *number = PyLong_AsUnsignedLongLong(value);
  Py_DECREF(value);
  return *number != UINT64_MAX;
}

static bool read_number_of(PyObject* object, int name, uint64_t* number) {
  return take_number(PyObject_GetAttr(object, package.names[name]), number);
}

static bool take_stream(PyObject* stream, Queue* queue) {
  queue->stream = stream;
  PyObject* handle = *(PyObject**)((char*)stream + package.handle_offset);
  PyObject* wrapped = *(PyObject**)((char*)stream + package.wrapped_offset);
  if (handle == NULL || wrapped == NULL) return false;
  queue->handle = PyLong_AsUnsignedLongLongMask(handle);
  queue->has_native = wrapped != Py_None;
  queue->native = queue->has_native ? PyLong_AsUnsignedLongLongMask(wrapped) : 0;
  return true;
}

static bool wrap_native(uint64_t native, Queue* queue) {
  if (native <= LEGACY_STREAM) return true;
  PyObject* key = PyLong_FromUnsignedLongLong(native);
  if (key == NULL) return false;
  PyObject* stream = Py_XNewRef(PyDict_GetItem(package.streams, key));
  if (stream == NULL) {
    if (PyDict_Size(package.streams) >= MAX_STREAMS) forget_streams();
    stream = PyObject_CallFunctionObjArgs(package.wrap_stream, key, NULL);
    if (stream != NULL && PyDict_SetItem(package.streams, key, stream) != 0) Py_CLEAR(stream);
  }
  Py_DECREF(key);
  return stream != NULL && take_stream(stream, queue);
}

void forget_streams(void) {
  PyDict_Clear(package.streams);
}

bool read_queue(PyObject* stream, Queue* queue) {
  queue->is_named = true;
  PyObject* type = (PyObject*)Py_TYPE(stream);
  if (type == package.stream_type) return take_stream(Py_NewRef(stream), queue);
  PyObject* name = PyDict_GetItem(package.native_attributes, type);
  if (name == NULL && !PyLong_CheckExact(stream)) return false;
  uint64_t native = 0;
  return take_number(name != NULL ? PyObject_GetAttr(stream, name) : Py_NewRef(stream), &native) &&
         wrap_native(native, queue);
}

static bool read_by_table(const ExchangeTable* table, long device, Array* array) {
  Tensor tensor;
  if (table->describe(array->object, &tensor) != 0 || tensor.device_type != DLPACK_CUDA ||
      tensor.device != device || tensor.code >= DLPACK_CODES || tensor.bits % 8 != 0 ||
      tensor.bits / 8 >= DLPACK_SIZES) {
    return false;
  }
  int64_t count = 1;
  array->is_complex = tensor.code == DLPACK_COMPLEX;
  array->is_contiguous = true;
  for (int32_t axis = tensor.rank; axis-- > 0; count *= tensor.shape[axis]) {
    if (tensor.strides != NULL && tensor.shape[axis] != 1 && tensor.strides[axis] != count) {
      array->is_contiguous = false;
    }
  }
  array->address = (char*)tensor.data + tensor.byte_offset;
  array->size = (uint64_t)count * tensor.lanes * (tensor.bits / 8U);
  array->element =
      (uint8_t)package.dlpack_elements[(tensor.code * DLPACK_SIZES) + (tensor.bits / 8)];
  return true;
}

static bool read_cupy_array(long device, Array* array) {
  PyObject* data = PyObject_GetAttr(array->object, package.names[DATA]);
  uint64_t address = 0;
  uint64_t own_device = 0;
  const bool has_data = data != NULL && read_number_of(data, POINTER, &address) &&
                        read_number_of(data, DEVICE_ID, &own_device) && (long)own_device == device;
  Py_XDECREF(data);
  PyObject* dtype = has_data ? PyObject_GetAttr(array->object, package.names[DTYPE]) : NULL;
  if (dtype == NULL) return false;
  PyObject* element = PyDict_GetItem(package.element_types, dtype);
  Py_DECREF(dtype);
  uint64_t is_contiguous = 0;
  if (element == NULL || !read_number_of(array->object, BYTE_COUNT, &array->size) ||
      !read_number_of(array->object, IS_CONTIGUOUS, &is_contiguous)) {
    return false;
  }
  array->address = (void*)(uintptr_t)address;
  array->element = (int)PyLong_AsLong(element);
  array->is_contiguous = is_contiguous != 0;
  return true;
}

static bool read_current_stream(PyObject* reader, long device, uintptr_t* current) {
  uint64_t native = 0;
  if (PyLong_CheckExact(reader)) {
    const ExchangeTable* table = PyLong_AsVoidPtr(reader);
    void* stream = NULL;
    if (table->current_stream(DLPACK_CUDA, (int32_t)device, &stream) != 0) return false;
    native = (uintptr_t)stream;
  } else {
    PyObject* index = PyLong_FromLong(device);
    PyObject* stream = index != NULL ? PyObject_CallFunctionObjArgs(reader, index, NULL) : NULL;
    const bool is_read = stream != NULL && read_number_of(stream, POINTER, &native);
    Py_XDECREF(index);
    Py_XDECREF(stream);
    if (!is_read) return false;
  }
  *current = native == LEGACY_STREAM ? 0 : native;
  return true;
}

bool read_array(PyObject* object, long device, Arrays* arrays) {
  PyObject* reader = PyDict_GetItem(package.array_types, (PyObject*)Py_TYPE(object));
  if (reader == NULL) return false;
  if (arrays->count == 0 || reader != arrays->reader) {
    uintptr_t current = 0;
    if (!read_current_stream(reader, device, &current)) return false;
    if (arrays->count != 0 && current != arrays->current) return false;
    arrays->reader = reader;
    arrays->current = current;
  }
  Array* array = &arrays->items[arrays->count++];
  array->object = object;
  array->has_table = PyLong_CheckExact(reader);
  if (!(array->has_table ? read_by_table(PyLong_AsVoidPtr(reader), device, array)
                         : read_cupy_array(device, array))) {
    return false;
  }
  if (array->size == 0) array->address = NULL;
  return true;
}

static bool is_admitted(const Admitted* entry, const Array* array) {
  if (entry->weak_reference == NULL || entry->address != array->address) return false;
  PyObject* object = PyObject_CallNoArgs(entry->weak_reference);
  Py_XDECREF(object);
  return object == array->object;
}

/* The method's answer as a borrowed bool, or null. */
static PyObject* ask(PyObject* object, int method) {
  PyObject* answer = PyObject_CallMethodObjArgs(object, package.names[method], NULL);
  PyObject* truth = answer == Py_True || answer == Py_False ? answer : NULL;
  Py_XDECREF(answer);
  return truth;
}

/* As _frameworks.entrust, which also finds PyTorch's object for a stream. */
static bool entrust(PyObject* tensor, long device, uintptr_t native, bool* is_entrusted) {
  PyObject* storage = PyObject_CallMethodObjArgs(tensor, package.names[STORAGE], NULL);
  const PyObject* is_own = storage != NULL ? ask(storage, IS_RESIZABLE) : NULL;
  Py_XDECREF(storage);
  if (is_own != Py_True) return is_own == Py_False;
  PyObject* key = Py_BuildValue("lK", device, (unsigned long long)native);
  PyObject* stream = key != NULL ? PyDict_GetItem(package.torch_streams, key) : NULL;
  Py_XDECREF(key);
  if (stream == NULL || stream == Py_None) return stream == Py_None;
  PyObject* result = PyObject_CallMethodObjArgs(tensor, package.names[RECORD_STREAM], stream, NULL);
  *is_entrusted = result != NULL;
  Py_XDECREF(result);
  return *is_entrusted;
}

/* With `is_on_current`, asks the framework to keep the memory for work on that stream. */
static bool admit(const Array* array, long device, bool is_on_current, uintptr_t stream,
                  bool* is_entrusted) {
  const uint64_t hash = (uintptr_t)array->object * UINT64_C(0x9e3779b97f4a7c15);
  Admitted* entry = &admitted[(hash >> 32U) % ADMITTED_COUNT];
  if (entry->is_on_current == is_on_current && entry->stream == stream &&
      is_admitted(entry, array)) {
    *is_entrusted = entry->is_entrusted;
    return true;
  }
  if (PySet_Contains(package.tensor_types, (PyObject*)Py_TYPE(array->object)) != 1) return true;
  if (ask(array->object, IS_NEGATED) != Py_False ||
      (array->is_complex && ask(array->object, IS_CONJUGATED) != Py_False) ||
      (is_on_current && !entrust(array->object, device, stream, is_entrusted))) {
    return false;
  }
  PyObject* reference = PyWeakref_NewRef(array->object, NULL);
  if (reference == NULL) PyErr_Clear();
  PyObject* former = entry->weak_reference;
  *entry = (Admitted){reference, array->address, stream, is_on_current, *is_entrusted};
  Py_XDECREF(former);
  return true;
}

static bool choose_kept(const Arrays* arrays, long device, bool is_on_current, Plan* plan) {
  const bool is_trusted = is_on_current && Py_SIZE(package.follows_framework) != 0;
  PyObject* kept[MAX_ARGUMENTS];
  Py_ssize_t count = 0;
  for (int index = 0; index < arrays->count; ++index) {
    const Array* array = &arrays->items[index];
    bool is_entrusted = false;
    if (array->has_table &&
        !admit(array, device, is_on_current && !is_trusted, arrays->current, &is_entrusted)) {
      return false;
    }
    if (is_trusted || is_entrusted) continue;
    kept[count++] = array->object;
    plan->kept_size += array->size;
  }
  if (count == 0) return true;
  plan->kept = PyTuple_New(count);
  while (plan->kept != NULL && count-- > 0)
    PyTuple_SetItem(plan->kept, count, Py_NewRef(kept[count]));
  return plan->kept != NULL;
}

bool plan_launch(const Arrays* arrays, long device, Queue* queue, Plan* plan) {
  if (!queue->is_named && !wrap_native(arrays->current, queue)) return false;
  const bool is_on_current = queue->has_native && queue->native == arrays->current;
  if (!queue->is_named) {
    plan->comes_after = arrays->current != 0 && Py_SIZE(package.follows_framework) == 0;
    plan->comes_before = plan->comes_after;
  } else if (!is_on_current) {
    plan->comes_after = true;
    if (!wrap_native(arrays->current, &plan->other)) return false;
  }
  return choose_kept(arrays, device, is_on_current && Py_SIZE(package.open_captures) == 0, plan);
}

cuhitch_status order_streams(cuhitch_stream waiting, cuhitch_stream awaited) {
  return package.wait_stream.call(waiting, awaited);
}

static bool look_for_finished_work(const Queue* queue) {
  const uint64_t size = unlooked.size;
  unlooked.launches = 0;
  unlooked.size = 0;
  PyObject* stream = queue->stream != NULL ? Py_NewRef(queue->stream)
                                           : PyObject_CallFunction(package.wrap_stream, "i", 0);
  PyObject* result = stream != NULL ? PyObject_CallFunction(package.throttle, "NK", stream,
                                                            (unsigned long long)size)
                                    : NULL;
  Py_XDECREF(result);
  return result != NULL;
}

bool keep_arrays(cuhitch_kernel kernel, const Queue* queue, const Plan* plan) {
  PyObject* token = PyIter_Next(package.tokens);
  if (token == NULL || PyDict_SetItem(package.kept, token, plan->kept) != 0) {
    Py_XDECREF(token);
    return false;
  }
  /* After a failure, nobody can tell when the kernel ends. */
  package.keep_for_work.call(kernel, queue->handle, (uintptr_t)package.kept,
                             PyLong_AsUnsignedLongLongMask(token));
  Py_DECREF(token);
  unlooked.size += plan->kept_size;
  if (++unlooked.launches < LAUNCHES_PER_LOOK && unlooked.size < BYTES_PER_LOOK) return true;
  return look_for_finished_work(queue);
}
