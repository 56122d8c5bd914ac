hot_sources += files(
  'capture.cpp',
  'garbage.cpp',
  'ledger.cpp',
  'orphans.cpp',
  'reaper.cpp',
  'states.cpp',
  'timeline.cpp',
  'tokens.cpp',
  'use.cpp',
)
