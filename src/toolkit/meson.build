toolkit_dep = declare_dependency(include_directories: include_directories('..'))
if is_windows
  subdir_done()
endif

toolkit_tables = custom_target(
  'toolkit_tables',
  output: 'toolkit_tables.inc',
  command: generate,
  depfile: 'toolkit_tables.d',
)

toolkit_library = static_library(
  'hitch_toolkit',
  'catalogue.cpp',
  'contents.cpp',
  'draft.cpp',
  'jumps.cpp',
  'root.cpp',
  'symbols.cpp',
  toolkit_tables,
  generated_api[8],
  include_directories: internal_includes,
  override_options: for_size,
)

toolkit_dep = declare_dependency(link_with: toolkit_library, dependencies: [toolkit_dep, system_deps])
