test(
  'source',
  executable(
    'source_test',
    'scanning_test.cpp',
    'source_text_test.cpp',
    dependencies: [internal_dep, support_dep],
  ),
  protocol: 'gtest',
  env: isolated_env,
  suite: 'asan',
  timeout: 120,
)
