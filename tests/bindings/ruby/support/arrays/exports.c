/* The functions by which Numo and Cumo give their memory to C, on top of stand_ins.rb. */
#include <ruby.h>

#define EXPORT(prefix, name)                                   \
  RUBY_FUNC_EXPORTED size_t prefix##_get_##name(VALUE array) { \
    return NUM2SIZET(rb_funcall(array, rb_intern(#name), 0));  \
  }

EXPORT(nary, pointer_for_read)
EXPORT(nary, pointer_for_write)
EXPORT(nary, offset)
EXPORT(cumo_na, pointer_for_read)
EXPORT(cumo_na, pointer_for_write)
EXPORT(cumo_na, offset)

RUBY_FUNC_EXPORTED void Init_exports(void) {}
