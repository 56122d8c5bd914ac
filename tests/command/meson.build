if '12.9' in real_nvrtc and not is_windows
  test(
    'compile-command',
    python,
    args: [
      ['-m', 'pytest', '-q', '-p', 'no:cacheprovider'],
      '--junitxml=' + meson.current_build_dir() / 'compile-command.xml',
      files('test_compile.py'),
    ],
    depends: cuhitch_command,
    env: isolated_env + {
      'CUHITCH_NVRTC': real_nvrtc['12.9'],
      'CUHITCH_TEST_COMMAND': cuhitch_command.full_path(),
    },
    timeout: 120,
  )
endif

if not is_windows
  test(
    'run-and-which',
    python,
    args: [
      ['-m', 'pytest', '-q', '-p', 'no:cacheprovider'],
      '--junitxml=' + meson.current_build_dir() / 'run-and-which.xml',
      files('test_run.py', 'test_which.py'),
    ],
    depends: [cuhitch_command, no_system_cuda],
    env: {
      'CUHITCH_TEST_COMMAND': cuhitch_command.full_path(),
      'CUHITCH_TEST_NO_SYSTEM_CUDA': no_system_cuda.full_path(),
    },
    timeout: 120,
  )
endif
