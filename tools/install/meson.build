# What lets other projects find the library: pkg-config, CMake, and Meson when this is a subproject.
install_subdir(meson.project_source_root() / 'include/cuhitch', install_dir: get_option('includedir'))
install_data(meson.project_source_root() / 'LICENSE', install_dir: get_option('datadir') / 'doc/cuhitch')

# A C compiler links the static library only if it is told of the C++ runtime.
uses_libcxx = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <cstddef>') != ''
cpp_runtime = [uses_libcxx ? '-lc++' : '-lstdc++', '-lm']
if cpp.get_argument_syntax() == 'msvc'
  cpp_runtime = []
endif

# nvcc takes this form of a linker's flag, and not -Wl.
refusal = []
refusal_flags = []
if not is_windows
  refusal = static_library(
    'cuhitch-cuda',
    'refuse_nvcc.c',
    override_options: ['b_lto=false'],
    pic: true,
    install: true,
  )
  refusal_flags = ['-Xlinker', '--wrap=__cudaRegisterFatBinary']
endif

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  cuhitch_shared,
  description: 'CUDA 11, 12 or 13, found when the program runs',
  libraries_private: cpp_runtime + system_deps,
)
pkgconfig.generate(
  name: 'cuhitch-cuda',
  description: 'The interfaces of CUDA and its libraries, by way of cuhitch',
  requires: cuhitch_shared,
  subdirs: 'cuhitch-cuda',
  libraries: is_windows ? [] : refusal_flags + ['-L${libdir}', '-lcuhitch-cuda'],
)

cmake_folder = get_option('libdir') / 'cmake/cuhitch'
cmake_values = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'SHARED': fs.name(cuhitch_shared.full_path()),
  'STATIC': fs.name(cuhitch_static.full_path()),
  'CPP_RUNTIME': ';'.join(cpp_runtime),
}
foreach folder : ['bindir', 'includedir', 'libdir']
  way = run_command(way_between, prefix / cmake_folder, prefix / get_option(folder), check: true)
  cmake_values += {folder.to_upper(): fs.as_posix(way.stdout().strip())}
endforeach
foreach name : ['cuhitch-config.cmake', 'cuhitch-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values, install_dir: cmake_folder)
endforeach

install_data('FindCUDAToolkit.cmake', install_dir: cmake_folder / 'modules')

# The first override also answers a dependency() that does not say which kind it wants.
foreach library : [cuhitch_shared, cuhitch_static]
  is_static = library.full_path() == cuhitch_static.full_path()
  flat = declare_dependency(include_directories: public_includes, link_with: library)
  meson.override_dependency('cuhitch', flat, static: is_static)
  meson.override_dependency(
    'cuhitch-cuda',
    declare_dependency(
      dependencies: [flat, mirror_headers_dep],
      link_with: refusal,
      link_args: refusal_flags,
    ),
    static: is_static,
  )
endforeach
