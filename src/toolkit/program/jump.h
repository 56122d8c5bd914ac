/* This folder is what a toolkit root links into a program: a hidden jump under each of NVIDIA's
 * names, and the code of a jump's first call. The command holds these files as text, and has the
 * user's compiler build them. jumps.inc lays out these two structs.
 *
 * The program does not link libcuhitch, since a linker script cannot add a search path. The first
 * call opens it. So the program always starts, and a process has one copy of the library. */
#ifndef CUHITCH_TOOLKIT_JUMP_H
#define CUHITCH_TOOLKIT_JUMP_H

#include <stdint.h>

/* What serves a call where NVIDIA's own function cannot. */
enum jump_way {
  way_nothing,
  way_adapter,  /* the code at `stand_in` */
  way_renamed,  /* the export that `stand_in` names */
  way_mirrored, /* the same, and it has this very symbol */
  way_export    /* the same, and it serves every call */
};

/* What a call gives when it fails. */
enum jump_result {
  gives_status,
  gives_zero,
  gives_minus_one,
  gives_text,
  gives_zeros,        /* a pointer to a struct of zeros */
  gives_text_pointer, /* a status, and text through its second argument */
  gives_text_buffer   /* text, in a buffer whose size is its second argument */
};

/* A member named ..._at holds the distance from itself, which spares the loader a relocation. */
struct jump_library {
  int32_t soname_at;
  int32_t absent_text_at;
  int32_t absent_library_code;
  int32_t absent_function_code;
  /* One of nvcc's entry points that could not be bound, or null. */
  const struct jump* lost_kernels;
};

struct jump {
  void* target;
  int32_t library_at;
  int32_t symbol_at;
  int32_t stand_in_at;
  uint16_t way;
  uint16_t result;
};

#endif
