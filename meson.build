project(
  'cuhitch',
  'c',
  'cpp',
  version: files('VERSION'),
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'buildtype=release',
    'c_std=c99',
    'cpp_std=c++20',
    'pkgconfig.relocatable=true',
    # Most of a file's compile time goes to the standard headers: this builds much faster.
    'unity=on',
    'unity_size=20',
    'warning_level=3',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
python = find_program('python3', 'python', native: true)
is_windows = host_machine.system() == 'windows'

# Otherwise mingw-w64 makes each DLL and program depend on three DLLs of its own.
if is_windows
  add_project_link_arguments(cpp.get_supported_link_arguments('-static'), language: ['c', 'cpp'])
endif

# MSVC's older preprocessor has no __VA_OPT__. The warnings are of GCC's pragmas and attributes.
if cpp.get_id() == 'msvc'
  add_project_arguments('/Zc:preprocessor', '/wd4068', '/wd5030', language: 'cpp')
endif

public_includes = include_directories('include')

# Gives the way from one folder to another, so that an installed prefix can be moved.
way_between = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[:0:-1]))']
prefix = get_option('prefix')
command_rpath = '$ORIGIN' / run_command(
  way_between,
  prefix / get_option('bindir'),
  prefix / get_option('libdir'),
  check: true,
).stdout().strip()

subdir('src')
subdir('src/toolkit')
subdir('src/command')
subdir('src/bindings/python')
subdir('src/bindings/ruby/lib/cuhitch/built')
subdir('tools/benchmarks')
subdir('tools/install')
if get_option('tests')
  subdir('tests')
endif
