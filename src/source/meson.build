hot_sources += files(
  'ascii_names.cpp',
  'dependencies.cpp',
  'in_memory.cpp',
  'includes.cpp',
  'lexer.cpp',
  'sha256.cpp',
  'source_text.cpp',
  'watched.cpp',
)
sources += files('macros.cpp', 'stand_ins.cpp')
