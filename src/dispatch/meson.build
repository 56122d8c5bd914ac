sources += files(
  'binding.cpp',
  'exports.cpp',
  'failure.cpp',
  'linked_calls.cpp',
  'runtime_error.cpp',
  'stub.cpp',
  'trace.cpp',
)
hot_sources += files('refusal.cpp')

subdir('adapters')
