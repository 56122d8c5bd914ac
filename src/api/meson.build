generate = [python, files('../../tools/generate.py'), '--depfile', '@DEPFILE@', '@OUTPUT@']

generated_api = custom_target(
  'api',
  output: [
    'adapters.hpp',
    'error_names.inc',
    'slot_ids.hpp',
    'slot_exports.cpp',
    'slot_stubs.cpp',
    'slot_tables.cpp',
    'cuhitch.def',
    'cuhitch.map',
    'library_tables.hpp',
    'earlier_sizes.inc',
  ],
  command: generate,
  depfile: 'api.d',
  install: is_windows,
  install_dir: [false, false, false, false, false, false, get_option('libdir'), false, false, false],
)

generated_headers += [generated_api[0], generated_api[1], generated_api[2], generated_api[8]]
generated_headers += generated_api[9]
hot_sources += generated_api[3]
sources += [generated_api[4], generated_api[5]]

if is_windows
  export_list = {'vs_module_defs': generated_api[6]}
else
  shared_link_args += '-Wl,--version-script=' + generated_api[7].full_path()
  export_list = {'link_depends': generated_api[7]}
endif

generated_headers += custom_target(
  'tables',
  output: ['element_rows.inc', 'status_classes.inc'],
  command: generate,
  depfile: 'tables.d',
)

configure_file(
  output: 'abi_version.hpp',
  configuration: {'HITCH_ABI_VERSION': import('fs').read('abi_version.txt').strip()},
)

flat_description = custom_target(
  'flat_description',
  output: ['api.json', 'cuhitch.cdef'],
  command: generate,
  depfile: 'flat_description.d',
  install: true,
  install_dir: get_option('datadir') / 'cuhitch',
  install_tag: 'devel',
)
