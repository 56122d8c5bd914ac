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

gpu_deps = [cuhitch_dep, mirror_headers_dep, support_dep, dependency('dl')]
as_installed = isolated_env + {'CUHITCH_DRIVER': '', 'CUHITCH_RUNTIME': '', 'CUHITCH_NVRTC': ''}

libraries_program = executable('libraries_gpu_test', 'gpu_libraries_test.cpp', dependencies: gpu_deps)
test(
  'libraries-gpu',
  libraries_program,
  args: '--gtest_filter=Library.*',
  protocol: 'gtest',
  suite: 'gpu',
  env: as_installed,
  timeout: 120,
)
none_env = isolated_env
foreach name : ['CUBLAS', 'CUBLASLT', 'CUFFT', 'CURAND', 'NVML']
  none_env += {'CUHITCH_' + name: 'none'}
endforeach
test('libraries-absent', libraries_program, args: '--gtest_filter=NoLibrary.*', protocol: 'gtest', env: none_env)

if nvcc.found()
  by_nvcc = custom_target(
    input: 'beside_nvcc.cu',
    output: 'libbeside_nvcc.so',
    command: [nvcc, '-cudart', 'shared', '-shared', '-Xcompiler=-fPIC', '-arch=native', '-o', '@OUTPUT@', '@INPUT@'],
  )
  test(
    'beside-nvcc',
    executable('beside_nvcc_test', 'gpu_beside_nvcc_test.cpp', link_with: by_nvcc, dependencies: gpu_deps),
    protocol: 'gtest',
    suite: 'gpu',
    env: as_installed,
  )
endif

gpu_program = executable(
  'mirror_gpu_test',
  'gpu_adapters_test.cpp',
  'gpu_calls_test.cpp',
  'gpu_graphs_test.cpp',
  link_whole: static_library(
    'earlier_gpu_test',
    'gpu_earlier_test.cpp',
    cpp_args: '-DCUHITCH_SOURCE_VERSION=11080',
    dependencies: gpu_deps,
  ),
  dependencies: gpu_deps,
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
