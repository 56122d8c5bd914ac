/* The one handler through which XLA launches every kernel. XLA calls it without Python's lock.
 *
 * A call has two attributes. "kernel" is a name that xla_add_kernel was given. "plan" is
 * the words that jax.py makes: the arguments of cuhitch_kernel_launch as they lie in memory, and a
 * list of the pointers in them that only this call can fill in. */
#include "functions.h"

#include <cuhitch/kernel.h>
#include <stdlib.h>
#include <string.h>

/* The parts of XLA's interface that are the same in all its versions 0.x. Each struct but the first
 * two begins with its size and a chain of extensions. */
typedef struct {
  const char* text;
  size_t length;
} XlaText;

typedef struct {
  int element_type;
  size_t count;
  const uint64_t* words;
} XlaWords;

typedef struct {
  size_t size;
  void* extensions;
} XlaHead;

typedef struct {
  XlaHead head;
  int major;
  int minor;
} XlaVersion;

typedef struct {
  size_t size;
  int kind;
  void* next;
  struct {
    size_t size;
    XlaVersion version;
    uint32_t traits;
  }* answer;
} XlaQuestion;

typedef struct {
  XlaHead head;
  const char* message;
  int code;
} XlaFailure;

typedef struct {
  XlaHead head;
  void* context;
  void* stream;
} XlaStreamRequest;

typedef struct {
  XlaHead head;
  XlaVersion version;
  void* internal;
  void* (*fail)(XlaFailure* failure);
  void* unused[3];
  void* (*get_stream)(XlaStreamRequest* request);
} XlaFunctions;

typedef struct {
  XlaHead head;
  int64_t count;
  void* kinds;
  struct {
    XlaHead head;
    int element_type;
    void* data;
  }** items;
} XlaBuffers;

typedef struct {
  XlaHead head;
  const XlaFunctions* functions;
  void* context;
  int stage;
  XlaBuffers inputs;
  XlaBuffers outputs;
  struct {
    XlaHead head;
    int64_t count;
    void* kinds;
    void* names;
    /* In the order of their names. */
    void** values;
  } attributes;
} XlaCall;

enum { XLA_QUESTION = 1, XLA_MAY_BE_CAPTURED = 1, XLA_INVALID_ARGUMENT = 3 };
/* A plan begins with these words, and its config follows them. A fix is three words: the index of
 * a pointer, where it points, and an index there. */
enum { ARGUMENTS_AT, ARGUMENTS_IN_PLAN, FIXES_AT, CONFIG_AT };
enum { IN_PLAN, IN_INPUTS, IN_OUTPUTS };

typedef struct Named {
  const struct Named* next;
  cuhitch_kernel kernel;
  size_t length;
  char name[];
} Named;

static struct {
  union {
    void* address;
    cuhitch_status (*call)(cuhitch_kernel, const cuhitch_launch_config*, const cuhitch_argument*,
                           uint64_t);
  } launch;
  union {
    void* address;
    const char* (*call)(void);
  } last_error;
  /* It guards the list's head. Entries never change or go. */
  PyThread_type_lock lock;
  const Named* first;
} handler;

static cuhitch_kernel kernel_named(const XlaText* name) {
  PyThread_acquire_lock(handler.lock, WAIT_LOCK);
  const Named* entry = handler.first;
  PyThread_release_lock(handler.lock);
  for (; entry != NULL; entry = entry->next) {
    if (entry->length == name->length && memcmp(entry->name, name->text, name->length) == 0) break;
  }
  return entry != NULL ? entry->kernel : 0;
}

static void* fail(const XlaCall* call, const char* message) {
  XlaFailure failure = {{sizeof failure, NULL}, message, XLA_INVALID_ARGUMENT};
  return call->functions->fail(&failure);
}

static cuhitch_status launch_plan(const XlaCall* call, cuhitch_kernel kernel, void* stream,
                                  uint64_t* plan, size_t count) {
  for (const uint64_t* fix = plan + plan[FIXES_AT]; fix < plan + count; fix += 3) {
    const XlaBuffers* buffers = fix[1] == IN_INPUTS ? &call->inputs : &call->outputs;
    plan[fix[0]] = (uintptr_t)(fix[1] == IN_PLAN ? plan + fix[2] : buffers->items[fix[2]]->data);
  }
  cuhitch_launch_config* config = (void*)(plan + CONFIG_AT);
  config->stream = (uintptr_t)stream;
  return handler.launch.call(kernel, config, (void*)(plan + plan[ARGUMENTS_AT]),
                             plan[ARGUMENTS_IN_PLAN]);
}

static void* handle_call(const XlaCall* call) {
  const XlaQuestion* question = call->head.extensions;
  if (question != NULL && question->kind == XLA_QUESTION) {
    question->answer->version =
        (XlaVersion){{sizeof(XlaVersion), NULL}, 0, call->functions->version.minor};
    question->answer->traits = XLA_MAY_BE_CAPTURED;
    return NULL;
  }
  const XlaText* name = call->attributes.values[0];
  const XlaWords* given = call->attributes.values[1];
  const cuhitch_kernel kernel = kernel_named(name);
  if (kernel == 0) {
    char message[256];
    PyOS_snprintf(message, sizeof message,
                  "the kernel %.*s is not known here: trace a cuhitch.jax.launch of it first",
                  (int)name->length, name->text);
    return fail(call, message);
  }
  XlaStreamRequest request = {{sizeof request, NULL}, call->context, NULL};
  void* failure = call->functions->get_stream(&request);
  if (failure != NULL) return failure;
  uint64_t* plan = malloc(given->count * sizeof *plan);
  if (plan == NULL) return fail(call, "the host is out of memory");
  memcpy(plan, given->words, given->count * sizeof *plan);
  const cuhitch_status status = launch_plan(call, kernel, request.stream, plan, given->count);
  free(plan);
  return status == CUHITCH_OK ? NULL : fail(call, handler.last_error.call());
}

PyObject* xla_handler(PyObject* module, PyObject* arguments) {
  (void)module;
  unsigned long long addresses[2] = {0, 0};
  if (!PyArg_ParseTuple(arguments, "KK", &addresses[0], &addresses[1])) return NULL;
  handler.launch.address = (void*)(uintptr_t)addresses[0];
  handler.last_error.address = (void*)(uintptr_t)addresses[1];
  if (handler.lock == NULL) handler.lock = PyThread_allocate_lock();
  if (handler.lock == NULL) return PyErr_NoMemory();
  return PyCapsule_New((void*)(uintptr_t)handle_call, NULL, NULL);
}

PyObject* xla_add_kernel(PyObject* module, PyObject* arguments) {
  (void)module;
  const char* name = NULL;
  unsigned long long kernel = 0;
  if (!PyArg_ParseTuple(arguments, "sK", &name, &kernel)) return NULL;
  const size_t length = strlen(name);
  Named* entry = malloc(sizeof *entry + length + 1);
  if (entry == NULL) return PyErr_NoMemory();
  *entry = (Named){handler.first, kernel, length};
  memcpy(entry->name, name, length + 1);
  PyThread_acquire_lock(handler.lock, WAIT_LOCK);
  handler.first = entry;
  PyThread_release_lock(handler.lock);
  return Py_NewRef(Py_None);
}
