sources += files(
  'cache_key.cpp',
  'compile.cpp',
  'compile_thread.cpp',
  'exports.cpp',
  'generate.cpp',
  'kernel_types.cpp',
  'nvrtc.cpp',
  'options.cpp',
  'request.cpp',
  'saved_program.cpp', 'target.cpp',
)
