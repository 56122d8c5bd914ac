test(
  'discovery',
  executable(
    'discovery_test',
    'layouts_test.cpp',
    'other_libraries_test.cpp',
    'parsers_test.cpp',
    'ranking_test.cpp',
    'variables_test.cpp',
    dependencies: [internal_dep, support_dep],
  ),
  protocol: 'gtest',
  suite: 'asan',
  timeout: 120,
)
