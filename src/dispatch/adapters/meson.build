hot_sources += files(
  'contexts.cpp',
  'device_properties.cpp',
  'edges.cpp',
  'entry_points.cpp',
  'graphs.cpp',
  'grown_inputs.cpp',
  'memory.cpp',
  'nvml_fields.cpp',
  'semaphores.cpp',
  'shares.cpp',
  'textures.cpp',
)
