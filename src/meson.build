# Each folder adds to these, and may include only the folders before it.
sources = []
generated_headers = []
internal_includes = [public_includes, include_directories('.')]
system_deps = []
shared_link_args = []
shared_link_depends = []

subdir('api')
subdir('platform')
subdir('status')
subdir('handles')
subdir('discovery')
subdir('loader')
subdir('dispatch')
subdir('mirror')
subdir('image')
subdir('source')
subdir('cache')
subdir('device')
subdir('compiler')
subdir('kernel')
subdir('doctor')

cuhitch_static = static_library(
  'cuhitch',
  sources,
  # Last, so that in a unity build the macros of windows.h reach no other file.
  system_sources,
  generated_headers,
  cpp_args: [
    '-DCUHITCH_RELEASE="@0@"'.format(meson.project_version()),
    # In a DLL these drop nothing, and the linker's time grows with the square of the sections.
    is_windows ? [] : cpp.get_supported_arguments(
      '-ffunction-sections',
      '-fdata-sections',
      '-fno-semantic-interposition',
    ),
  ],
  include_directories: internal_includes,
  dependencies: system_deps,
  gnu_symbol_visibility: is_windows ? '' : 'inlineshidden',
  pic: true,
  install: true,
)

# The sanitizers need the C++ runtime that they intercept.
if get_option('b_sanitize') == 'none'
  shared_link_args += cpp.get_supported_link_arguments('-static-libstdc++', '-static-libgcc')
endif
# Threads keep destructors that live in the library, so it is never unloaded.
shared_link_args += cpp.get_supported_link_arguments(
  '-Wl,--gc-sections',
  '-Wl,--exclude-libs,ALL',
  '-Wl,-Bsymbolic-functions',
  '-Wl,-z,nodelete',
)

# No link_language: with it Meson adds -lstdc++, which undoes -static-libstdc++.
cuhitch_shared = shared_library(
  'cuhitch',
  objects: cuhitch_static.extract_all_objects(recursive: false),
  link_args: shared_link_args,
  link_depends: shared_link_depends,
  dependencies: system_deps,
  soversion: is_windows ? '' : '1',
  name_prefix: is_windows ? '' : 'lib',
  install: true,
)

cuhitch_dep = declare_dependency(include_directories: public_includes, link_with: cuhitch_shared)

# For tests of what is behind the public interface.
internal_dep = declare_dependency(
  sources: generated_headers,
  include_directories: internal_includes,
  link_with: cuhitch_static,
  dependencies: system_deps,
)
