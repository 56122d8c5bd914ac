hot_sources += files(
  'buffer.cpp',
  'buffer_exports.cpp',
  'held_exports.cpp',
  'memory.cpp',
  'memory_exports.cpp',
  'native_pools.cpp',
  'pool.cpp',
  'pool_exports.cpp',
  'staging.cpp',
  'wait_exports.cpp',
)
sources += files('dlpack_exports.cpp')
