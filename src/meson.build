generated_headers = []
internal_includes = [public_includes, include_directories('.')]
system_deps = []
shared_link_args = []

# Each folder may include only those before it.
folders = [
  'api',
  'platform',
  'status',
  'handles',
  'discovery',
  'loader',
  'dispatch',
  'mirror',
  'runtime',
  'image',
  'source',
  'cache',
  'context',
  'lifetime',
  'stream',
  'memory',
  'compiler',
  'kernel',
  'doctor',
]

# A folder adds its files to one of two lists. Hot is what a launch, a mirror call, an allocation, a
# copy, or the hashing and lexing for a cache hit runs through. The rest is optimised for size.
hot_parts = {}
cold_parts = {}
foreach folder : folders
  hot_sources = []
  sources = []
  subdir(folder)
  hot_parts += hot_sources.length() > 0 ? {folder + '_hot': hot_sources} : {}
  cold_parts += sources.length() > 0 ? {folder: sources} : {}
endforeach

# Inside, each of NVIDIA's names is a macro for its export, which also names its slot.
internal_args = ['-DCUHITCH_MIRROR_INTERNAL']
library_args = internal_args + ['-DCUHITCH_RELEASE="@0@"'.format(meson.project_version())]
if get_option('debug') or '@0@'.format(get_option('b_sanitize')) not in ['none', '[]']
  library_args += '-DHITCH_CHECKS_LOCKS=1'
endif
# In a DLL these drop nothing, and the linker's time grows with the square of the sections.
if not is_windows
  library_args += cpp.get_supported_arguments(
    '-ffunction-sections',
    '-fdata-sections',
    '-fno-semantic-interposition',
  )
endif
for_size = get_option('optimization') in ['2', '3'] ? ['optimization=s'] : []

# Each part is a unity unit, so an edit compiles one folder again. The hot ones come first, since
# the linker keeps the first copy of an inline function.
library_objects = []
foreach parts : [[hot_parts, []], [cold_parts, for_size]]
  foreach name, part_sources : parts[0]
    library_objects += static_library(
      'hitch_' + name,
      part_sources,
      generated_headers,
      cpp_args: library_args,
      include_directories: internal_includes,
      dependencies: system_deps,
      gnu_symbol_visibility: is_windows ? '' : 'inlineshidden',
      override_options: parts[1],
      pic: true,
      build_by_default: false,
    ).extract_all_objects(recursive: false)
  endforeach
endforeach

cuhitch_static = static_library(
  'cuhitch',
  objects: library_objects,
  dependencies: system_deps,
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
  objects: library_objects,
  link_args: shared_link_args,
  dependencies: system_deps,
  soversion: is_windows ? '' : '1',
  name_prefix: is_windows ? '' : 'lib',
  install: true,
  kwargs: export_list,
)

cuhitch_dep = declare_dependency(include_directories: public_includes, link_with: cuhitch_shared)

# For tests of what is behind the public interface.
internal_dep = declare_dependency(
  sources: generated_headers,
  compile_args: internal_args,
  include_directories: internal_includes,
  link_with: cuhitch_static,
  dependencies: system_deps,
)
