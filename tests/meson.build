cuda_releases = get_option('test_releases')

googletest = get_option('googletest_source')
if googletest == ''
  gtest_dep = dependency('gtest', main: true, include_type: 'system')
else
  googletest = googletest / 'googletest'
  gtest_includes = include_directories(googletest / 'include', googletest, is_system: true)
  gtest_dep = declare_dependency(
    include_directories: gtest_includes,
    link_with: static_library(
      'gtest',
      googletest / 'src/gtest-all.cc',
      googletest / 'src/gtest_main.cc',
      include_directories: gtest_includes,
      # Unoptimised, it has so many sections that each program takes mingw's linker seconds more.
      override_options: ['optimization=' + (is_windows ? '1' : '0'), 'werror=false'],
    ),
    dependencies: dependency('threads'),
  )
endif

# A cross build is the one that ships, so its library is optimised; its tests need not be.
quick_args = meson.is_cross_build() ? ['-O0'] : []
# An assertion holds its file's name. Without the checkout's path, ccache serves any checkout.
portable_args = cpp.get_supported_arguments('-fmacro-prefix-map=@0@/='.format(meson.project_source_root()))
gtest_dep = declare_dependency(compile_args: quick_args + portable_args, dependencies: gtest_dep)

# Shuts a test off from the CUDA, the cache and the settings of the machine that it runs on. A test
# overrides what it needs: `env: isolated_env + {'CUHITCH_NVRTC': ...}`.
isolated_env = {
  'CUHITCH_DRIVER': 'none',
  'CUHITCH_RUNTIME': 'none',
  'CUHITCH_NVRTC': 'none',
  'CUHITCH_PATH': '',
  'CUHITCH_CUDA_VERSION': '',
  'CUHITCH_CACHE_DIR': meson.current_build_dir() / 'kernel-cache',
  'CUHITCH_CACHE_MAX_MB': '0',
  'CUHITCH_LOG': '',
  'CUHITCH_TEST_RELEASES': cuda_releases,
}

# The NVRTC of each release at hand.
real_nvrtc = {}
foreach release, names : {
  '11.8': ['libnvrtc.so.11.2', 'nvrtc64_112_0.dll'],
  '12.0': ['libnvrtc.so.12', 'nvrtc64_120_0.dll'],
  '12.4': ['libnvrtc.so.12', 'nvrtc64_120_0.dll'],
  '12.9': ['libnvrtc.so.12', 'nvrtc64_120_0.dll'],
  '13.0': ['libnvrtc.so.13', 'nvrtc64_130_0.dll'],
  '13.5': ['libnvrtc.so.13', 'nvrtc64_130_0.dll'],
}
  file = cuda_releases / release / (is_windows ? 'bin' / names[1] : 'lib' / names[0])
  if fs.exists(file)
    real_nvrtc += {release: file}
  endif
endforeach

subdir('support')
subdir('fakes')
subdir('platform')
subdir('status')
subdir('handles')
subdir('discovery')
subdir('image')
subdir('source')
subdir('cache')
subdir('device')
subdir('kernel')
subdir('mirror')
subdir('runtime')
subdir('compiler')
# The adapters are the same code on every platform, and the scenarios lay out x86-64 Linux libraries.
if not meson.is_cross_build()
  subdir('loader')
  subdir('doctor')
  subdir('fakes/recording')
  subdir('dispatch')
  subdir('command')
endif
if has_python_package
  subdir('bindings/python')
endif
