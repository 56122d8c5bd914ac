test(
  'compiler',
  executable(
    'compiler_test',
    'target_test.cpp',
    dependencies: [internal_dep, support_dep],
  ),
  protocol: 'gtest',
  env: isolated_env,
  suite: 'asan',
  timeout: 120,
)

# What rests on how NVIDIA built NVRTC for Windows.
if is_windows
  nvrtc_test = executable(
    'nvrtc_test',
    'compile_test.cpp',
    'staleness_test.cpp',
    dependencies: [internal_dep, support_dep],
  )
  foreach release, nvrtc : real_nvrtc
    filter = release == '13.0' ? 'Compile.*' : 'Compile.TakesEvery*'
    test(
      'compile-with-' + release,
      nvrtc_test,
      args: '--gtest_filter=' + filter + ':Staleness.*',
      protocol: 'gtest',
      depends: fake_driver,
      env: isolated_env + {
        'CUHITCH_NVRTC': nvrtc,
        'CUHITCH_TEST_NVRTC': release,
        'CUHITCH_TEST_FAKE_DRIVER': fake_driver.full_path(),
      },
      timeout: 120,
    )
  endforeach
endif
if meson.is_cross_build() or is_windows
  subdir_done()
endif

nvrtc_test = executable(
  'nvrtc_test',
  'cache_test.cpp',
  'compile_test.cpp',
  'headers_test.cpp',
  'lifetime_test.cpp',
  'staleness_test.cpp',
  'stand_ins_test.cpp',
  'types_test.cpp',
  'views_test.cpp',
  dependencies: [internal_dep, support_dep],
  link_args: ['-Wl,--wrap=atexit', '-Wl,--wrap=write', '-Wl,--wrap=pthread_create'],
)

# The suites that each release runs. Some do not depend on the release.
for_each_release = 'Advice.*:Compile.*:Hit.*:Lifetime.*:Staleness.*:StandIns.*:Types.*'
nvrtc_runs = {
  '11.8': for_each_release,
  '12.9': '*',
  '13.0': for_each_release + ':Views.*',
}
foreach release, filter : nvrtc_runs
  if release not in real_nvrtc
    continue
  endif
  nvrtc = real_nvrtc[release]
  test(
    'compile-with-' + release,
    nvrtc_test,
    args: '--gtest_filter=' + filter,
    protocol: 'gtest',
    depends: fake_driver,
    env: isolated_env + {
      'CUHITCH_NVRTC': nvrtc,
      'CUHITCH_TEST_NVRTC': release,
      'CUHITCH_TEST_FAKE_DRIVER': fake_driver.full_path(),
      'LD_LIBRARY_PATH': cuda_releases / 'conda/driver-595/lib',
    },
    timeout: 600,
  )
  if release == '12.9'
    test(
      'compile-example',
      executable('compile_example', '../../docs/examples/compile.c', dependencies: cuhitch_dep),
      env: isolated_env + {'CUHITCH_NVRTC': nvrtc},
    )
  endif
endforeach

oracle = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
if oracle.found() and '11.8' in real_nvrtc and '12.9' in real_nvrtc and '13.0' in real_nvrtc
  test(
    'stand-ins-against-nvcc',
    python,
    args: [
      ['-m', 'pytest', '-q', '-p', 'no:cacheprovider'],
      '--junitxml=' + meson.current_build_dir() / 'against-nvcc.xml',
      files('test_against_nvcc.py'),
    ],
    depends: cuhitch_command,
    env: isolated_env + {
      'CUHITCH_TEST_COMMAND': cuhitch_command.full_path(),
      'CUHITCH_TEST_NVCC': oracle.full_path(),
    },
    timeout: 300,
  )
endif
