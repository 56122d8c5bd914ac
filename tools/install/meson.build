# What lets other projects find the library: pkg-config, CMake, and Meson when this is a subproject.
install_subdir(meson.project_source_root() / 'include/cuhitch', install_dir: get_option('includedir'))
install_data(meson.project_source_root() / 'LICENSE', install_dir: get_option('datadir') / 'doc/cuhitch')

# A C compiler links the static library only if it is told of the C++ runtime.
uses_libcxx = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <cstddef>') != ''
cpp_runtime = [uses_libcxx ? '-lc++' : '-lstdc++', '-lm']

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
  libraries: is_windows ? [] : ['-L${libdir}/cuhitch-cuda'],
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

# With this folder first, a Makefile's -lcudart and its kin link cuhitch.
linked_names = ['cuda', 'cudart', 'cudart_static', 'nvrtc', 'nvidia-ml', 'nvJitLink']
linked_names += ['cublas', 'cublasLt', 'cufft', 'curand']
foreach name : is_windows ? [] : linked_names
  install_symlink(
    'lib@0@.so'.format(name),
    pointing_to: '..' / fs.name(cuhitch_shared.full_path()),
    install_dir: get_option('libdir') / mirror_subdir,
    install_tag: 'devel',
  )
endforeach

# The first override also answers a dependency() that does not say which kind it wants.
foreach library : [cuhitch_shared, cuhitch_static]
  is_static = library.full_path() == cuhitch_static.full_path()
  flat = declare_dependency(include_directories: public_includes, link_with: library)
  meson.override_dependency('cuhitch', flat, static: is_static)
  meson.override_dependency(
    'cuhitch-cuda',
    declare_dependency(dependencies: [flat, mirror_headers_dep]),
    static: is_static,
  )
endforeach
