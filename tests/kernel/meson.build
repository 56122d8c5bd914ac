kernel_test = executable(
  'kernel_test',
  # The one starts programs by a shell, and the others need a GPU.
  meson.is_cross_build() ? [] : ['examples_test.cpp', 'gpu_test.cpp', 'real_kernels_test.cpp'],
  'arrays_test.cpp',
  'attributes_test.cpp',
  'launch_test.cpp',
  'lifetime_test.cpp',
  'module_test.cpp',
  'views_test.cpp',
  dependencies: [cuhitch_dep, mirror_headers_dep, support_dep, dependency('threads')],
)

kernel_examples = []
foreach source : meson.is_cross_build() ? [] : ['saxpy.c', 'saxpy.cpp', 'linked_graph.cpp', 'streams.c']
  kernel_examples += executable(
    source.underscorify(),
    meson.project_source_root() / 'docs/examples' / source,
    dependencies: cuhitch_dep,
    override_options: ['cpp_std=c++17', 'unity=off'],
  )
endforeach

# Where there is a toolkit, the GPU suite also loads and links what nvcc makes.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
nvcc_products = []
if nvcc.found() and not meson.is_cross_build()
  foreach suffix, options : {
    'cubin': ['-cubin'],
    'fatbin': ['-fatbin', '-Xfatbin=-compress-all'],
    'o': ['-dc'],
    'a': ['-lib', '-rdc=true'],
  }
    nvcc_products += custom_target(
      input: 'by_nvcc.cu',
      output: 'by_nvcc.' + suffix,
      command: [nvcc, '-arch=native', options, '-o', '@OUTPUT@', '@INPUT@'],
    )
  endforeach
endif

# A release of NVRTC, and the fake drivers that it is tried with. 13.5 is newer than the driver.
foreach release, drivers : {
  '11.8': [fake_old_driver],
  '12.0': [],
  '12.9': meson.is_cross_build() ? [] : [fake_driver],
  '13.0': meson.is_cross_build() ? [fake_driver] : [],
  '13.5': [fake_driver],
}
  if release not in real_nvrtc
    continue
  endif
  kernel_env = isolated_env + {
    'CUHITCH_NVRTC': real_nvrtc[release],
    'CUHITCH_TEST_BUILT': meson.current_build_dir(),
    'CUHITCH_TEST_SOURCES': meson.current_source_dir(),
  }
  test(
    'kernel-gpu-' + release,
    kernel_test,
    args: '--gtest_filter=-Fake*',
    protocol: 'gtest',
    env: kernel_env + {'CUHITCH_DRIVER': '', 'CUHITCH_TEST_GPU': '1'},
    depends: [kernel_examples, nvcc_products],
    suite: 'gpu',
    timeout: 120,
  )
  if drivers.length() == 0
    continue
  endif
  test(
    'kernel-' + release,
    kernel_test,
    args: '--gtest_filter=-Gpu*:FakeOldGpu*:FakeTwoDevices*:FakeViews*',
    protocol: 'gtest',
    env: kernel_env + {'CUHITCH_DRIVER': drivers[0].full_path()},
    depends: [kernel_examples, drivers[0]],
    timeout: 120,
  )
endforeach

test(
  'kernel-old-gpu',
  kernel_test,
  args: '--gtest_filter=FakeOldGpu*',
  protocol: 'gtest',
  env: fake_driver_env + {'FAKE_CUDA_CAPABILITY': '86'},
  depends: fake_driver,
)

test(
  'kernel-two-devices',
  kernel_test,
  args: '--gtest_filter=FakeTwoDevices*',
  protocol: 'gtest',
  env: fake_driver_env + {'FAKE_CUDA_DEVICES': '2'},
  depends: fake_driver,
)

if '13.0' in real_nvrtc and not meson.is_cross_build()
  test(
    'kernel-views',
    kernel_test,
    args: '--gtest_filter=FakeViews*',
    protocol: 'gtest',
    env: fake_driver_env + {'CUHITCH_NVRTC': real_nvrtc['13.0']},
    depends: fake_driver,
    suite: 'asan',
    timeout: 120,
  )
endif

if '12.9' in real_nvrtc and not meson.is_cross_build()
  test(
    'kernel-threads',
    kernel_test,
    args: '--gtest_filter=FakeLaunch.WorksFromManyThreads*',
    protocol: 'gtest',
    env: fake_driver_env + {'CUHITCH_NVRTC': real_nvrtc['12.9']},
    depends: fake_driver,
    suite: ['asan', 'tsan'],
  )
endif
