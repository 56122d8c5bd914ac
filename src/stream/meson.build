hot_sources += files(
  'event_exports.cpp',
  'stream.cpp',
  'stream_exports.cpp',
)
