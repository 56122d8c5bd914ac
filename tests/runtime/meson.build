test(
  'builtin-runtime',
  executable(
    'builtin_runtime_test',
    'on_fake_test.cpp',
    dependencies: [cuhitch_dep, mirror_headers_dep, support_dep, dependency('threads')],
  ),
  protocol: 'gtest',
  suite: ['asan', 'tsan'],
  env: fake_driver_env + {
    'CUHITCH_RUNTIME': 'builtin',
    'CUHITCH_TEST_OLD_DRIVER': fake_old_driver.full_path(),
    'FAKE_CUDA_DEVICES': '3',
  },
  depends: [fake_driver, fake_old_driver],
  timeout: 120,
)

if not meson.is_cross_build()
  runtime_transcript = executable(
    'runtime_transcript',
    'device_calls.cpp',
    'memory_calls.cpp',
    'stream_calls.cpp',
    'transcript.cpp',
    dependencies: [cuhitch_dep, mirror_headers_dep, dependency('dl'), dependency('threads')],
  )
  test(
    'builtin-runtime-gpu',
    python,
    args: [
      ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', '--junitxml=builtin-runtime-gpu.xml'],
      files('test_beside_cudart.py'),
    ],
    suite: 'gpu',
    env: isolated_env + {'CUHITCH_DRIVER': '', 'CUHITCH_TEST_TRANSCRIPT': runtime_transcript.full_path()},
    depends: runtime_transcript,
    timeout: 600,
  )
endif
