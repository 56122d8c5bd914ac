#include "arrays.h"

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

enum { DLPACK_CUDA = 2, DLPACK_COMPLEX = 5, DLPACK_CODES = 16, DLPACK_SIZES = 17 };
enum { DATA, POINTER, DEVICE_ID, DTYPE, BYTE_COUNT, IS_CONTIGUOUS, IS_NEG, IS_CONJ, NAME_COUNT };
enum { ADMITTED_COUNT = 2048, MISSES_PER_ADMISSION = 16 };

static struct {
  PyObject* array_types;
  PyObject* element_types;
  PyObject* names[NAME_COUNT];
  const uint8_t* dlpack_elements;
} package;

/* The type that was read last, which array_types keeps alive, and the parts of its entry. */
static struct {
  PyTypeObject* type;
  PyObject* reader;
  const ExchangeTable* table;
  PyObject* function;
} last;

/* Asking a tensor whether it is a plain view costs a good part of a launch. The answer holds for as
 * long as that object has that memory. */
static struct Admitted {
  PyObject* weak_reference;
  const void* address;
  unsigned misses;
} admitted[ADMITTED_COUNT];

bool bind_arrays(PyObject* given) {
  package.array_types = PyDict_GetItemString(given, "array_types");
  package.element_types = PyDict_GetItemString(given, "element_types");
  package.dlpack_elements =
      (const uint8_t*)PyBytes_AsString(PyDict_GetItemString(given, "dlpack_elements"));
  const char* const names[NAME_COUNT] = {"data",   "ptr",           "device_id", "dtype",
                                         "nbytes", "_c_contiguous", "is_neg",    "is_conj"};
  for (int name = 0; name < NAME_COUNT; ++name) {
    package.names[name] = PyUnicode_InternFromString(names[name]);
  }
  return PyErr_Occurred() == NULL;
}

bool take_number(PyObject* value, uint64_t* number) {
  if (value == NULL) return false;
  *number = PyLong_AsUnsignedLongLong(value);
  Py_DECREF(value);
  return *number != UINT64_MAX;
}

static bool read_number_of(PyObject* object, int name, uint64_t* number) {
  return take_number(PyObject_GetAttr(object, package.names[name]), number);
}

static bool denies(PyObject* object, int method) {
  PyObject* answer = PyObject_CallMethodObjArgs(object, package.names[method], NULL);
  Py_XDECREF(answer);
  return answer == Py_False;
}

static bool is_plain_view(PyObject* object, const Tensor* tensor) {
  const uint64_t hash = (uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15);
  struct Admitted* entry = &admitted[(hash >> 32U) % ADMITTED_COUNT];
  if (entry->weak_reference != NULL && entry->address == tensor->data) {
    PyObject* known = PyObject_CallNoArgs(entry->weak_reference);
    Py_XDECREF(known);
    if (known == object) return true;
  }
  if (!denies(object, IS_NEG) || (tensor->code == DLPACK_COMPLEX && !denies(object, IS_CONJ))) {
    return false;
  }
  /* Most tensors that are new will not come again, and admitting one costs as much as asking. */
  if (++entry->misses < MISSES_PER_ADMISSION) return true;
  PyObject* former = entry->weak_reference;
  *entry = (struct Admitted){PyWeakref_NewRef(object, NULL), tensor->data, 0};
  Py_XDECREF(former);
  return PyErr_Occurred() == NULL;
}

static bool read_tensor(const ExchangeTable* table, PyObject* object, cuhitch_array* array) {
  Tensor tensor;
  if (table->describe == NULL || table->describe(object, &tensor) != 0 || tensor.data == NULL ||
      tensor.device_type != DLPACK_CUDA || tensor.code >= DLPACK_CODES || tensor.lanes != 1 ||
      tensor.bits % 8 != 0 || tensor.bits / 8 >= DLPACK_SIZES) {
    return false;
  }
  int64_t count = 1;
  for (int32_t axis = tensor.rank; axis-- > 0; count *= tensor.shape[axis]) {
    if (tensor.strides != NULL && tensor.shape[axis] != 1 && tensor.strides[axis] != count) {
      array->flags = CUHITCH_ARRAY_STRIDED;
    }
  }
  array->rank = (uint64_t)tensor.rank;
  array->shape = tensor.shape;
  array->strides = tensor.strides;
  array->device = tensor.device;
  array->address = (char*)tensor.data + tensor.byte_offset;
  array->size = (uint64_t)count * (tensor.bits / 8U);
  array->element_type = package.dlpack_elements[(tensor.code * DLPACK_SIZES) + (tensor.bits / 8)];
  return count != 0 && is_plain_view(object, &tensor);
}

static bool read_cupy_array(PyObject* object, cuhitch_array* array) {
  PyObject* data = PyObject_GetAttr(object, package.names[DATA]);
  uint64_t address = 0;
  uint64_t device = 0;
  const bool has_data = data != NULL && read_number_of(data, POINTER, &address) &&
                        read_number_of(data, DEVICE_ID, &device);
  Py_XDECREF(data);
  PyObject* dtype = has_data ? PyObject_GetAttr(object, package.names[DTYPE]) : NULL;
  if (dtype == NULL) return false;
  PyObject* element = PyDict_GetItem(package.element_types, dtype);
  Py_DECREF(dtype);
  uint64_t is_contiguous = 0;
  if (element == NULL || !read_number_of(object, BYTE_COUNT, &array->size) ||
      !read_number_of(object, IS_CONTIGUOUS, &is_contiguous)) {
    return false;
  }
  array->device = (int32_t)device;
  array->address = (void*)(uintptr_t)address;
  array->element_type = (int32_t)PyLong_AsLong(element);
  array->flags = is_contiguous != 0 ? 0 : CUHITCH_ARRAY_STRIDED;
  return true;
}

static bool read_cupy_stream(PyObject* getter, int32_t device, void** home) {
  PyObject* index = PyLong_FromLong(device);
  PyObject* stream = index != NULL ? PyObject_CallFunctionObjArgs(getter, index, NULL) : NULL;
  uint64_t native = 0;
  const bool is_read = stream != NULL && read_number_of(stream, POINTER, &native);
  Py_XDECREF(index);
  Py_XDECREF(stream);
  *home = (void*)(uintptr_t)native;
  return is_read;
}

ArrayOutcome read_array(PyObject* object, Frameworks* frameworks, cuhitch_array* array) {
  if (Py_TYPE(object) != last.type) {
    PyObject* entry = PyDict_GetItem(package.array_types, (PyObject*)Py_TYPE(object));
    if (entry == NULL) return NOT_READ;
    last.type = Py_TYPE(object);
    last.reader = entry;
    last.table = PyLong_AsVoidPtr(PyTuple_GetItem(entry, 0));
    last.function = PyTuple_GetItem(entry, 1);
  }
  /* Reading may let another thread run. */
  PyObject* reader = last.reader;
  PyObject* function = last.function;
  const ExchangeTable* table = last.table;
  *array = (cuhitch_array){.struct_size = sizeof *array, .home_kind = CUHITCH_HOME_FRAMEWORK};
  if (!(table != NULL ? read_tensor(table, object, array) : read_cupy_array(object, array))) {
    return NOT_READ;
  }
  if (reader != frameworks->reader || array->device != frameworks->device) {
    void* home = NULL;
    if (table != NULL ? table->current_stream(DLPACK_CUDA, array->device, &home) != 0
                      : !read_cupy_stream(function, array->device, &home)) {
      return NOT_READ;
    }
    frameworks->home = home;
    frameworks->reader = reader;
    frameworks->device = array->device;
  }
  array->home = frameworks->home;
  if (table == NULL) return READ_ARRAY;
  frameworks->raise_versions = function;
  return READ_TENSOR;
}
