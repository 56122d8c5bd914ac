sources += files(
  'containers.cpp',
  'elf.cpp',
  'image.cpp',
  'mangling.cpp',
  'ptx.cpp',
  'signature.cpp',
)
