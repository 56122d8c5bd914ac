test(
  'handles',
  executable('handles_test', 'handles_test.cpp', dependencies: [internal_dep, support_dep]),
  protocol: 'gtest',
  suite: ['asan', 'tsan'],
)
