test(
  'status',
  executable('status_test', 'grown_struct_test.cpp', 'status_test.cpp', dependencies: [internal_dep, support_dep]),
  protocol: 'gtest',
  env: isolated_env,
  suite: 'asan',
)
