sources += files(
  'explanation.cpp',
  'exports.cpp',
  'libraries.cpp',
  'needs.cpp',
  'opening.cpp',
  'version.cpp',
)
