/* Launcher.launch in C. It reads the usual values, asks launcher.rb for each of the others, and
 * calls the library's one launch. Whatever may wait, or needs more than a call, is left to Ruby. */
#include <cuhitch/cuhitch.h>
#include <ruby.h>
#include <stdbool.h>
#include <string.h>

typedef cuhitch_status launch_function(cuhitch_kernel, const cuhitch_launch_config*,
                                       const cuhitch_argument*, uint64_t);

static struct {
  launch_function* launch;
  VALUE buffer_class;
  VALUE stream_class;
  /* Interpreter::REASONS */
  VALUE reasons;
  ID handle;
  ID array;
  uint64_t flags;
  uint64_t keeper;
} gem;

static void copy_from(VALUE string, void* out, size_t size) {
  if (!RB_TYPE_P(string, T_STRING) || (size_t)RSTRING_LEN(string) != size) {
    rb_raise(rb_eLoadError, "cuhitch's extension is of another build: run `cuhitch extension`");
  }
  memcpy(out, RSTRING_PTR(string), size);
}

static void* address_in(VALUE integer) {
  return (void*)NUM2SIZET(integer);  // NOLINT(performance-no-int-to-ptr)
}

static bool is_of(VALUE value, VALUE type) {
  return RB_TYPE_P(value, T_OBJECT) && RBASIC_CLASS(value) == type;
}

static bool read_argument(VALUE value, cuhitch_argument* out) {
  *out = (cuhitch_argument){.struct_size = sizeof *out};
  if (FIXNUM_P(value)) {
    out->kind = CUHITCH_ARGUMENT_SIGNED;
    out->value.as_signed = FIX2LONG(value);
  } else if (RB_FLOAT_TYPE_P(value)) {
    out->kind = CUHITCH_ARGUMENT_FLOAT;
    out->value.as_float = RFLOAT_VALUE(value);
  } else if (is_of(value, gem.buffer_class)) {
    out->kind = CUHITCH_ARGUMENT_ARRAY;
    out->value.as_pointer = address_in(rb_ivar_get(value, gem.array));
  } else {
    return false;
  }
  return true;
}

static bool read_count(VALUE value, uint32_t* out) {
  if (!FIXNUM_P(value) || FIX2LONG(value) < 0) return false;
  *out = (uint32_t)FIX2LONG(value);
  return *out == (unsigned long)FIX2LONG(value);
}

static bool read_dimensions(VALUE value, uint32_t out[3]) {
  out[1] = out[2] = 1;
  if (!RB_TYPE_P(value, T_ARRAY)) return read_count(value, out);
  const long rank = RARRAY_LEN(value);
  bool is_read = rank >= 1 && rank <= 3;
  for (long axis = 0; is_read && axis < rank; ++axis) {
    is_read = read_count(RARRAY_AREF(value, axis), &out[axis]);
  }
  return is_read;
}

static bool read_stream(VALUE value, cuhitch_stream* out) {
  if (!is_of(value, gem.stream_class)) return NIL_P(value);
  *out = NUM2ULL(rb_ivar_get(value, gem.handle));
  return true;
}

/* Most launches hold nothing, and need no Array. */
static VALUE list_in(VALUE* held) {
  if (NIL_P(*held)) *held = rb_ary_new();
  return *held;
}

static VALUE launch(VALUE self, VALUE kernel, VALUE values, VALUE grid, VALUE block,
                    VALUE shared_memory, VALUE stream, VALUE kinds) {
  VALUE held = Qnil;
  VALUE storage = 0;
  Check_Type(values, T_ARRAY);
  const long count = RARRAY_LEN(values);
  cuhitch_argument* arguments = ALLOCV_N(cuhitch_argument, storage, count);
  for (long index = 0; index < count; ++index) {
    const VALUE value = rb_ary_entry(values, index);
    if (read_argument(value, &arguments[index])) continue;
    const VALUE given[] = {kernel, value, LONG2FIX(index), list_in(&held)};
    copy_from(rb_funcallv(self, rb_intern("argument_bytes"), 4, given), &arguments[index],
              sizeof *arguments);
  }

  cuhitch_launch_config config = {
      .struct_size = sizeof config, .flags = gem.flags, .keeper = gem.keeper};
  if (!NIL_P(kinds) || !read_dimensions(grid, config.grid) ||
      !read_dimensions(block, config.block) || !read_count(shared_memory, &config.shared_memory) ||
      !read_stream(stream, &config.stream)) {
    const VALUE given[] = {grid, block, shared_memory, stream, kinds, list_in(&held)};
    copy_from(rb_funcallv(self, rb_intern("config_bytes"), 6, given), &config, sizeof config);
  }

  const VALUE handle = rb_ivar_get(kernel, gem.handle);
  const bool is_plain = (NIL_P(held) || RARRAY_LEN(held) == 0) && RARRAY_LEN(gem.reasons) == 0;
  const cuhitch_status status =
      is_plain ? gem.launch(NUM2ULL(handle), &config, arguments, (uint64_t)count)
               : CUHITCH_ERROR_WOULD_BLOCK;
  VALUE result = INT2NUM(status);
  if (status == CUHITCH_ERROR_WOULD_BLOCK) {
    const VALUE bytes = rb_str_new((const char*)&config, sizeof config);
    rb_str_cat(bytes, (const char*)arguments, count * (long)sizeof *arguments);
    const VALUE given[] = {handle, bytes, LONG2FIX(count), list_in(&held),
                           is_plain ? Qtrue : Qfalse};
    result = rb_funcallv(self, rb_intern("enqueue_bytes"), 5, given);
  }
  if (storage != 0) ALLOCV_END(storage);
  return result;
}

/* The collector will neither free nor move it. */
static VALUE constant(const char* owner, const char* name) {
  const VALUE value = rb_const_get(rb_path2class(owner), rb_intern(name));
  rb_gc_register_mark_object(value);
  return value;
}

RUBY_FUNC_EXPORTED void Init_launch(void) {
  const VALUE launcher = constant("Cuhitch", "Launcher");
  gem.launch = (launch_function*)address_in(rb_funcall(launcher, rb_intern("entry"), 0));
  gem.buffer_class = constant("Cuhitch", "Buffer");
  gem.stream_class = constant("Cuhitch", "Stream");
  gem.reasons = constant("Cuhitch::Interpreter", "REASONS");
  gem.flags = NUM2ULL(constant("Cuhitch::Launcher", "FLAGS"));
  gem.keeper = NUM2ULL(constant("Cuhitch::Kept", "KEEPER"));
  gem.handle = rb_intern("@handle");
  gem.array = rb_intern("@_array");
  rb_define_singleton_method(launcher, "launch", launch, 7);
}
