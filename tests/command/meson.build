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
