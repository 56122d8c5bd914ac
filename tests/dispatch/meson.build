if has_recording_fakes
  test(
    'adapters',
    executable(
      'adapters_test',
      'devices_test.cpp',
      'graphs_test.cpp',
      'memory_test.cpp',
      'overlay_test.cpp',
      dependencies: [internal_dep, support_dep],
    ),
    protocol: 'gtest',
    env: recording_env,
    depends: recording_fakes,
  )
endif

gpu_program = executable(
  'mirror_gpu_test',
  'gpu_adapters_test.cpp',
  'gpu_calls_test.cpp',
  'gpu_graphs_test.cpp',
  dependencies: [cuhitch_dep, mirror_headers_dep, support_dep, dependency('dl')],
)

runtimes = {
  '11.0': 'conda/11.0/lib/libcudart.so.11.0',
  '11.8': '11.8/lib/libcudart.so.11.0',
  '12.0': '12.0/lib/libcudart.so.12',
  '12.2': '12.2/lib/libcudart.so.12',
  '12.9': '12.9/lib/libcudart.so.12',
  '13.0': '13.0/lib/libcudart.so.13',
  '13.5': '13.5/lib/libcudart.so.13',
}
# A runtime, and the version that the real driver is made to claim, if any.
runs = []
foreach release, _ : runtimes
  runs += [[release, '']]
endforeach
gpu_depends = []
stub = cuda_releases / 'conda/stub/lib/libcuda.so'
if fs.exists(stub)
  gpu_depends += shared_module(
    'older_driver',
    '../fakes/older_driver.c',
    c_args: ['-isystem', cuda_releases / '11.8' / 'include'],
    link_args: ['-Wl,--no-as-needed', stub],
  )
  runs += [['11.0', '11000'], ['11.8', '11040'], ['12.9', '12020'], ['12.9', '12090']]
endif

nvrtc = cuda_releases / '11.8/lib/libnvrtc.so.11.2'
foreach run : runs
  runtime = cuda_releases / runtimes[run[0]]
  if not (fs.exists(runtime) and fs.exists(nvrtc))
    continue
  endif
  test(
    'mirror-gpu-' + run[0] + (run[1] == '' ? '' : '-on-' + run[1]),
    gpu_program,
    protocol: 'gtest',
    suite: 'gpu',
    depends: gpu_depends,
    env: isolated_env + {
      'CUHITCH_DRIVER': run[1] == '' ? '' : gpu_depends[0].full_path(),
      'FAKE_CUDA_VERSION': run[1],
      'CUHITCH_RUNTIME': runtime,
      'CUHITCH_NVRTC': nvrtc,
      'CUHITCH_TEST_RUNTIME': run[0],
      'CUHITCH_TEST_NEWEST_RUNTIME': cuda_releases / runtimes['13.0'],
    },
  )
endforeach
