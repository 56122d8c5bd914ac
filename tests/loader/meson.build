scenario_env = isolated_env + {'CUHITCH_TEST_FAKE_DRIVER': fake_driver.full_path()}

loader_test = executable(
  'loader_test',
  'bad_files_test.cpp',
  'builtin_test.cpp',
  'driver_test.cpp',
  'interface_test.cpp',
  'toolkit_test.cpp',
  dependencies: [internal_dep, support_dep],
)
foreach name, run : {'loader': ['-Threads.*', []], 'loader-threads': ['Threads.*', ['tsan']]}
  test(
    name,
    loader_test,
    args: '--gtest_filter=' + run[0],
    suite: run[1],
    protocol: 'gtest',
    env: scenario_env,
    depends: fake_driver,
    timeout: 300,
  )
endforeach
