device_dependencies = [cuhitch_dep, mirror_headers_dep, support_dep, dependency('threads')]
device_test = executable(
  'device_test',
  'buffers_test.cpp',
  'cudart_test.cpp',
  'devices_test.cpp',
  'fake_only_test.cpp',
  'garbage_test.cpp',
  'pool_garbage_test.cpp',
  'failed_release_test.cpp',
  'lending_test.cpp',
  'lifetime_test.cpp',
  'pools_test.cpp',
  'rules_test.cpp',
  'staging_test.cpp',
  'streams_test.cpp',
  dependencies: device_dependencies,
)
random_test = executable('device_random_test', 'random_test.cpp', dependencies: device_dependencies)

device_env = {'CUHITCH_TEST_ABI_LOCK': meson.project_source_root() / 'src/api/abi.lock'}
on_fake = fake_driver_env + device_env + {'CUHITCH_TEST_DRIVER': 'fake', 'FAKE_CUDA_DEVICES': '3'}
on_old_fake = on_fake + {'CUHITCH_DRIVER': fake_old_driver.full_path(), 'FAKE_CUDA_DEVICES': '1'}
on_gpu = isolated_env + device_env + {'CUHITCH_TEST_DRIVER': 'real', 'CUHITCH_DRIVER': ''}

# Suites that fork cannot share a process with those that load the driver. Whatever is not named
# here runs on the fake and on the GPU.
forking = 'Lifetime.*:FirstCall.*:Cudart.*'
needing_fake = 'SeveralDevices.*:NamedDevices.*:InjectedFailure*'
needing_pools = 'Pools*:EveryCall.*'

foreach name, run : {
  'device': [device_test, '-OldDriver.*:' + forking, on_fake, ['asan']],
  'device-lifetime': [device_test, 'Lifetime.*:FirstCall.*', on_fake, ['asan']],
  'device-old-driver': [
    device_test,
    '-' + ':'.join(forking, needing_fake, needing_pools),
    on_old_fake,
    [],
  ],
  'device-threads': [device_test, 'LargeCopies.Work*:InjectedFailureOfAReset.*', on_fake, ['tsan']],
  'device-random': [random_test, '*', on_fake, ['asan', 'tsan']],
}
  # Under qemu it is slow, and the threads still see this machine's order of memory.
  if name == 'device-random' and meson.is_cross_build() and not is_windows
    continue
  endif
  test(
    name,
    run[0],
    args: '--gtest_filter=' + run[1],
    env: run[2],
    suite: run[3],
    depends: [fake_driver, fake_old_driver],
    protocol: 'gtest',
    timeout: 120,
  )
endforeach

gpu_runs = {
  'device-gpu': [device_test, '-' + ':'.join('OldDriver.*', forking, needing_fake), on_gpu],
  'device-gpu-lifetime': [device_test, 'Lifetime.*', on_gpu],
}
foreach release, file : {
  '11.0': 'conda/11.0/lib/libcudart.so.11.0',
  '11.8': '11.8/lib/libcudart.so.11.0',
  '12.9': '12.9/lib/libcudart.so.12',
  '13.0': '13.0/lib/libcudart.so.13',
}
  if fs.exists(cuda_releases / file)
    runtime = {'CUHITCH_RUNTIME': cuda_releases / file, 'CUHITCH_TEST_RUNTIME': release}
    gpu_runs += {'device-gpu-cudart-' + release: [device_test, 'Cudart.*', on_gpu + runtime]}
  endif
endforeach
foreach name, run : gpu_runs
  test(
    name,
    run[0],
    args: '--gtest_filter=' + run[1],
    env: run[2],
    suite: 'gpu',
    protocol: 'gtest',
    timeout: 120,
  )
endforeach

# Alone, since it compares the free memory of the whole device.
test(
  'device-gpu-random',
  random_test,
  env: on_gpu,
  suite: 'gpu',
  protocol: 'gtest',
  is_parallel: false,
  timeout: 120,
)
