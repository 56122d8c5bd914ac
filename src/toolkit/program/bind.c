/* A jump's first call. It takes no lock: threads that race all store the same address. */
#include <cuhitch/library.h>
#include <cuhitch/status.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "jump.h"

#define LIBRARY "libcuhitch.so.1"

/* The root's own copy. */
extern const char cuhitch_jump_last_place[] __attribute__((visibility("hidden")));

typedef cuhitch_status bind_function(const char*, const char*, int32_t, void**);

/* The function to go on to, or null and what to return. */
struct outcome {
  void* target;
  intptr_t result;
};

static void* at(const int32_t* distance) {
  return (char*)distance + *distance;
}

static void* open_cuhitch(void) {
  static const char* const places[] = {LIBRARY,
                                       "$ORIGIN/" LIBRARY,
                                       "$ORIGIN/lib/" LIBRARY,
                                       "$ORIGIN/../lib/" LIBRARY,
                                       "$ORIGIN/../lib64/" LIBRARY,
                                       cuhitch_jump_last_place};
  static void* opened;
  const size_t count = getauxval(AT_SECURE) != 0 ? 1 : sizeof places / sizeof *places;
  void* library = __atomic_load_n(&opened, __ATOMIC_ACQUIRE);
  for (size_t place = 0; library == NULL && place < count; ++place) {
    library = dlopen(places[place], RTLD_NOW | RTLD_LOCAL);
    /* A release before 1.2 cannot serve. */
    if (library != NULL && dlsym(library, "cuhitch_library_bind") == NULL) library = NULL;
    if (library != NULL) __atomic_store_n(&opened, library, __ATOMIC_RELEASE);
    (void)dlerror();
  }
  return library;
}

static cuhitch_status ask(void* cuhitch, const struct jump* jump, int32_t shape, void** address) {
  const struct jump_library* library = at(&jump->library_at);
  bind_function* bind = (bind_function*)dlsym(cuhitch, "cuhitch_library_bind");
  return bind(at(&library->soname_at), at(&jump->symbol_at), shape, address);
}

static cuhitch_status find(void* cuhitch, const struct jump* jump, void** address) {
  struct jump_library* library = at(&jump->library_at);
  const struct jump* lost = __atomic_load_n(&library->lost_kernels, __ATOMIC_ACQUIRE);
  cuhitch_status status = CUHITCH_OK;
  if (jump->way != way_export) {
    /* nvcc's code ignores that its kernels were not registered. Nothing may seem to work then. */
    if (lost != NULL) {
      void* late = NULL;
      status = ask(cuhitch, lost, CUHITCH_SHAPE_OWN, &late);
      return status != CUHITCH_OK ? status : CUHITCH_ERROR_LIBRARY_NOT_FOUND;
    }
    const int32_t other = jump->way == way_nothing ? CUHITCH_SHAPE_OWN : CUHITCH_SHAPE_ADAPTED;
    status =
        ask(cuhitch, jump, jump->way == way_mirrored ? CUHITCH_SHAPE_MIRRORED : other, address);
    if (status != CUHITCH_OK && strncmp(at(&jump->symbol_at), "__cuda", 6) == 0)
      __atomic_store_n(&library->lost_kernels, jump, __ATOMIC_RELEASE);
    if (status != CUHITCH_OK || *address != NULL) return status;
  }
  void* const stand_in = at(&jump->stand_in_at);
  *address = jump->way == way_adapter ? stand_in : dlsym(cuhitch, stand_in);
  return CUHITCH_ERROR_FUNCTION_NOT_FOUND;
}

static intptr_t failure(const struct jump* jump, cuhitch_status status, const char* text,
                        void* const* arguments) {
  static const int64_t zeros[8];
  const struct jump_library* library = at(&jump->library_at);
  switch (jump->result) {
    case gives_zero:
      return 0;
    case gives_minus_one:
      errno = ENOSYS;
      return -1;
    case gives_text:
      return (intptr_t)text;
    case gives_zeros:
      return (intptr_t)zeros;
    case gives_text_buffer:
      return arguments[0] != NULL ? snprintf(arguments[0], (size_t)arguments[1], "%s", text) : 0;
    case gives_text_pointer:
      if (arguments[1] != NULL) *(const char**)arguments[1] = text;
      break;
    default:
      break;
  }
  if (status >> 24 != CUHITCH_DOMAIN_SELF) return status & 0xffffff;
  return status == CUHITCH_ERROR_FUNCTION_NOT_FOUND ? library->absent_function_code
                                                    : library->absent_library_code;
}

__attribute__((weak, visibility("hidden"))) struct outcome cuhitch_jump_bind(
    struct jump* jump, void* const* arguments) {
  struct outcome outcome = {NULL, 0};
  void* const cuhitch = open_cuhitch();
  if (cuhitch == NULL) {
    const char* text = LIBRARY " was not found, or is older than 1.2; put it beside the program";
    outcome.result = failure(jump, CUHITCH_ERROR_LIBRARY_NOT_FOUND, text, arguments);
    return outcome;
  }
  const cuhitch_status status = find(cuhitch, jump, &outcome.target);
  if (outcome.target != NULL) {
    __atomic_store_n(&jump->target, outcome.target, __ATOMIC_RELEASE);
  } else {
    const struct jump_library* library = at(&jump->library_at);
    outcome.result = failure(jump, status, at(&library->absent_text_at), arguments);
  }
  return outcome;
}
