hot_sources += files(
  'capture.cpp',
  'garbage.cpp',
  'ledger.cpp',
  'orphans.cpp',
  'timeline.cpp',
  'tokens.cpp',
)
