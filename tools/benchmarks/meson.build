# tools/benchmark builds these by name.
direct_launch = shared_module('direct_launch', 'direct_launch.c', build_by_default: false)

benchmark_dep = dependency('benchmark', required: false, disabler: true, include_type: 'system')

# Through the shared library, as users call it.
executable(
  'bench_device',
  'device.cpp',
  dependencies: [benchmark_dep, cuhitch_dep, mirror_headers_dep],
  build_by_default: false,
)

if not is_windows
  executable(
    'bench_runtime',
    'runtime.cpp',
    dependencies: [cuhitch_dep, mirror_headers_dep, system_deps],
    build_by_default: false,
  )
endif

foreach name : ['cache', 'search']
  executable(
    'bench_' + name,
    name + '.cpp',
    dependencies: [benchmark_dep, internal_dep],
    build_by_default: false,
  )
endforeach
