sources += files(
  'catalogue.cpp',
  'conversion.cpp',
  'exports.cpp',
  'graph.cpp',
  'jit.cpp',
  'kernel.cpp',
  'launch.cpp',
  'limits.cpp',
  'linker.cpp',
  'module.cpp',
)
