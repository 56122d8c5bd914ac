#include "config.h"

#include <string.h>

#include "arrays.h"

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

static struct {
  PyObject* keywords[KEYWORD_COUNT];
  /* The functions of _arguments.py, which read any value or say what is wrong with it. */
  PyObject* extents;
  PyObject* count;
  PyObject* switch_;
  PyObject* named_stream;
  PyObject* current_streams;
  PyObject* stream_type;
  PyObject* native_attributes;
  uint64_t keeper;
  Py_ssize_t handle_offset;
  PyObject* modules;
  PyObject* frameworks[MAX_FRAMEWORKS];
} known;

/* A place in a program passes the same tuple of keywords each time. Guarded by Python's lock. */
static struct {
  PyObject* names;
  /* For each keyword, its index in the tuple or -1. */
  int8_t index[KEYWORD_COUNT];
} last_keywords;

bool bind_config(PyObject* given, Py_ssize_t handle_offset) {
  const char* const keywords[KEYWORD_COUNT] = {
      "grid", "block", "shared_memory", "stream", "cluster", "cooperative", "dependent", "strided"};
  for (int keyword = 0; keyword < KEYWORD_COUNT; ++keyword) {
    known.keywords[keyword] = PyUnicode_InternFromString(keywords[keyword]);
  }
  known.extents = PyDict_GetItemString(given, "extents");
  known.count = PyDict_GetItemString(given, "count");
  known.switch_ = PyDict_GetItemString(given, "switch");
  known.named_stream = PyDict_GetItemString(given, "named_stream");
  known.current_streams = PyDict_GetItemString(given, "current_streams");
  known.stream_type = PyDict_GetItemString(given, "Stream");
  known.native_attributes = PyDict_GetItemString(given, "native_attributes");
  known.keeper = PyLong_AsUnsignedLongLong(PyDict_GetItemString(given, "keeper"));
  known.handle_offset = handle_offset;
  known.modules = PyImport_GetModuleDict();
  known.frameworks[0] = PyUnicode_InternFromString("torch");
  known.frameworks[1] = PyUnicode_InternFromString("cupy");
  return PyErr_Occurred() == NULL;
}

static bool read_keywords(PyObject* names) {
  Py_CLEAR(last_keywords.names);
  for (int keyword = 0; keyword < KEYWORD_COUNT; ++keyword) last_keywords.index[keyword] = -1;
  for (Py_ssize_t index = 0; names != NULL && index < Py_SIZE(names); ++index) {
    PyObject* name = PyTuple_GetItem(names, index);
    int keyword = 0;
    while (keyword < KEYWORD_COUNT && name != known.keywords[keyword] &&
           PyUnicode_Compare(name, known.keywords[keyword]) != 0) {
      ++keyword;
    }
    if (keyword == KEYWORD_COUNT) {
      PyErr_Format(PyExc_TypeError, "a launch got an unexpected keyword argument %R", name);
      return false;
    }
    last_keywords.index[keyword] = (int8_t)index;
  }
  if (last_keywords.index[GRID] < 0 || last_keywords.index[BLOCK] < 0) {
    PyErr_SetString(PyExc_TypeError, "a launch needs the keyword arguments 'grid' and 'block'");
    return false;
  }
  last_keywords.names = Py_NewRef(names);
  return true;
}

/* These two give false, with no exception, for what they do not know. */
static bool is_count(PyObject* value, uint32_t* count) {
  if (!PyLong_CheckExact(value)) return false;
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
  *count = (uint32_t)number;
  return number >= 0 && number <= UINT32_MAX;
}

static inline bool are_extents(PyObject* value, uint32_t* extents) {
  extents[1] = extents[2] = 1;
  if (PyLong_CheckExact(value)) return is_count(value, extents);
  const bool is_list = PyList_CheckExact(value);
  if (!is_list && !PyTuple_CheckExact(value) && !PyTuple_Check(value)) return false;
  const Py_ssize_t count = Py_SIZE(value);
  if (count < 1 || count > 3) return false;
  for (Py_ssize_t axis = 0; axis < count; ++axis) {
    PyObject* extent = is_list ? PyList_GetItem(value, axis) : PyTuple_GetItem(value, axis);
    if (!is_count(extent, &extents[axis])) return false;
  }
  return true;
}

static PyObject* ask_python(PyObject* function, PyObject* value, int keyword) {
  return PyObject_CallFunctionObjArgs(function, value, known.keywords[keyword], NULL);
}

static inline bool read_extents(PyObject* value, int keyword, uint32_t* extents) {
  if (are_extents(value, extents)) return true;
  PyObject* plain = ask_python(known.extents, value, keyword);
  const bool is_read = plain != NULL && are_extents(plain, extents);
  Py_XDECREF(plain);
  return is_read;
}

static bool read_shared_memory(PyObject* value, uint32_t* size) {
  uint64_t number = 0;
  if (is_count(value, size)) return true;
  if (!take_number(ask_python(known.count, value, SHARED_MEMORY), &number)) return false;
  *size = (uint32_t)number;
  return true;
}

static void add_attribute(Config* config, int32_t id, uint32_t x, uint32_t y, uint32_t z) {
  config->flat.attributes = config->attributes;
  config->attributes[config->flat.attribute_count++] =
      (cuhitch_launch_attribute){sizeof(cuhitch_launch_attribute), id, {x, y, z}};
}

static bool read_options(PyObject* const* values, const int8_t* index, Config* config) {
  if (index[CLUSTER] >= 0 && values[index[CLUSTER]] != Py_None) {
    uint32_t extents[3];
    if (!read_extents(values[index[CLUSTER]], CLUSTER, extents)) return false;
    add_attribute(config, CUHITCH_LAUNCH_CLUSTER, extents[0], extents[1], extents[2]);
  }
  for (int keyword = COOPERATIVE; keyword <= STRIDED; ++keyword) {
    if (index[keyword] < 0 || values[index[keyword]] == Py_False) continue;
    if (values[index[keyword]] != Py_True) {
      Py_XDECREF(ask_python(known.switch_, values[index[keyword]], keyword));
      return false;
    }
    if (keyword == COOPERATIVE) add_attribute(config, CUHITCH_LAUNCH_COOPERATIVE, 1, 0, 0);
    if (keyword == DEPENDENT) add_attribute(config, CUHITCH_LAUNCH_DEPENDENT, 1, 0, 0);
    if (keyword == STRIDED) config->flat.flags |= CUHITCH_CONFIG_STRIDED;
  }
  return true;
}

static bool read_stream(PyObject* stream, cuhitch_launch_config* flat) {
  PyObject* type = (PyObject*)Py_TYPE(stream);
  PyObject* handle = type == known.stream_type ? peek_slot(known.handle_offset, stream) : NULL;
  flat->stream = handle != NULL ? PyLong_AsUnsignedLongLongMask(handle) : 0;
  if (flat->stream != 0) return true;
  PyObject* name = PyDict_GetItem(known.native_attributes, type);
  if (handle != NULL || name != NULL) {
    flat->flags |= CUHITCH_CONFIG_NATIVE_STREAM;
    return name == NULL || take_number(PyObject_GetAttr(stream, name), &flat->stream);
  }
  PyObject* pair = PyObject_CallFunctionObjArgs(known.named_stream, stream, NULL);
  if (pair == NULL) return false;
  flat->stream = PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(pair, 0));
  flat->flags |= PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(pair, 1));
  Py_DECREF(pair);
  return true;
}

bool read_config(PyObject* const* values, PyObject* names, Config* config) {
  if ((names == NULL || names != last_keywords.names) && !read_keywords(names)) return false;
  /* Python code may run below, and so another launch. */
  int8_t index[KEYWORD_COUNT];
  memcpy(index, last_keywords.index, sizeof index);
  cuhitch_launch_config* flat = &config->flat;
  *flat = (cuhitch_launch_config){
      .struct_size = sizeof *flat, .flags = CUHITCH_CONFIG_BARE_NUMBERS, .keeper = known.keeper};
  config->stream = index[STREAM] >= 0 ? values[index[STREAM]] : Py_None;
  return read_extents(values[index[GRID]], GRID, flat->grid) &&
         read_extents(values[index[BLOCK]], BLOCK, flat->block) &&
         (index[SHARED_MEMORY] < 0 ||
          read_shared_memory(values[index[SHARED_MEMORY]], &flat->shared_memory)) &&
         read_options(values, index, config) &&
         (config->stream == Py_None || read_stream(config->stream, flat));
}

bool add_framework_streams(PyObject* device, Config* config) {
  if (PyDict_GetItem(known.modules, known.frameworks[0]) == NULL &&
      PyDict_GetItem(known.modules, known.frameworks[1]) == NULL) {
    return true;
  }
  PyObject* streams = PyObject_CallFunctionObjArgs(known.current_streams, device, NULL);
  if (streams == NULL) return false;
  config->flat.framework_streams = config->framework_streams;
  for (Py_ssize_t index = 0; index < Py_SIZE(streams) && index < MAX_FRAMEWORKS; ++index) {
    config->framework_streams[index] = PyLong_AsVoidPtr(PyList_GetItem(streams, index));
    ++config->flat.framework_stream_count;
  }
  Py_DECREF(streams);
  return PyErr_Occurred() == NULL;
}
