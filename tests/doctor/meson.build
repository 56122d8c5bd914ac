doctor_env = scenario_env + {
  'CUHITCH_TEST_COMMAND': cuhitch_command.full_path(),
  'CUHITCH_TEST_LIBRARY': cuhitch_shared.full_path(),
  'CUHITCH_TEST_DOCTOR_PAGE': meson.project_source_root() / 'docs/doctor.md',
}
doctor_pytest = ['-m', 'pytest', '-q', '-p', 'no:cacheprovider']

test(
  'doctor-gpu',
  python,
  args: [doctor_pytest, '--junitxml=doctor-gpu.xml', files('test_doctor_gpu.py')],
  suite: 'gpu',
  env: doctor_env,
  depends: [cuhitch_command, cuhitch_shared],
  timeout: 300,
)

test(
  'doctor',
  executable('doctor_test', 'problems_test.cpp', dependencies: [internal_dep, support_dep]),
  protocol: 'gtest',
  env: doctor_env,
  depends: fake_driver,
  timeout: 300,
)

no_system_cuda = shared_module(
  'no_system_cuda',
  '../fakes/no_system_cuda.c',
  c_args: '-D_GNU_SOURCE',
)
test(
  'doctor-command',
  python,
  args: [doctor_pytest, '--junitxml=doctor-command.xml', files('test_doctor_command.py')],
  env: doctor_env + {'CUHITCH_TEST_NO_SYSTEM_CUDA': no_system_cuda.full_path()},
  depends: [cuhitch_command, fake_driver, no_system_cuda],
  timeout: 300,
)
