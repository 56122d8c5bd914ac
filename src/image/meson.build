sources += files(
  'containers.cpp',
  'elf.cpp',
  'fatbinary.cpp',
  'image.cpp',
  'mangling.cpp',
  'note.cpp',
  'ptx.cpp',
  'signature.cpp',
  'views.cpp',
)
