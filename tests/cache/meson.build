test(
  'cache',
  executable(
    'cache_test',
    'cache_files_test.cpp',
    dependencies: [internal_dep, support_dep],
  ),
  protocol: 'gtest',
  env: isolated_env + {'CUHITCH_TEST_DATA': meson.current_source_dir() / 'data'},
  suite: 'asan',
  timeout: 120,
)
