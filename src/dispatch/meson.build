sources += files(
  'binding.cpp',
  'exports.cpp',
  'failure.cpp',
  'runtime_error.cpp',
  'stub.cpp',
  'trace.cpp',
)
hot_sources += files('refusal.cpp')

subdir('adapters')
