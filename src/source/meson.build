hot_sources += files(
  'ascii_names.cpp',
  'dependencies.cpp',
  'includes.cpp',
  'lexer.cpp',
  'sha256.cpp',
  'source_text.cpp',
)
