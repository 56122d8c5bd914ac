generated_mirror_headers = custom_target(
  'mirror_headers',
  output: [
    'cuda.h',
    'cuda_profiler_api.h',
    'cuda_runtime_api.h',
    'device_types.h',
    'driver_types.h',
    'library_types.h',
    'nvrtc.h',
    'surface_types.h',
    'texture_types.h',
  ],
  command: generate,
  depfile: 'mirror_headers.d',
  install: true,
  install_dir: get_option('includedir') / mirror_subdir,
)

install_headers(
  'builtin_types.h',
  'channel_descriptor.h',
  'cuComplex.h',
  'cuda_runtime.h',
  'cuhitch_driver_inline.h',
  'cuhitch_launch_overloads.h',
  'cuhitch_memory_overloads.h',
  'cuhitch_mirror.h',
  'cuhitch_nvrtc_inline.h',
  'device_launch_parameters.h',
  'driver_functions.h',
  'vector_functions.h',
  'vector_types.h',
  subdir: mirror_subdir,
)

mirror_includes = include_directories('.')
