sources += files(
  'binding.cpp',
  'exports.cpp',
  'failure.cpp',
  'refusal.cpp',
  'runtime_error.cpp',
  'stub.cpp',
  'trace.cpp',
)

subdir('adapters')
