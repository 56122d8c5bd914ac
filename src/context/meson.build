hot_sources += files(
  'context.cpp',
  'context_registry.cpp',
  'device_exports.cpp',
  'device_info.cpp',
  'driver.cpp',
  'teardown_exports.cpp',
)
