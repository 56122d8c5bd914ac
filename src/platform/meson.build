sources += files('files.cpp', 'paths.cpp', 'threads.cpp')
# These come last, so that in a unity build the macros of windows.h reach no other file.
if is_windows
  sources += files(
    'windows/access.cpp',
    'windows/files.cpp',
    'windows/guest.cpp',
    'windows/library.cpp',
    'windows/process.cpp',
    'windows/threads.cpp',
    'windows/win32.cpp',
  )
  system_deps += [dependency('threads'), cpp.find_library('advapi32')]
else
  sources += files(
    'posix/files.cpp',
    'posix/guest.cpp',
    'posix/library.cpp',
    'posix/process.cpp',
    'posix/processors.cpp',
    'posix/threads.cpp',
  )
  system_deps += [dependency('threads'), dependency('dl')]
endif
