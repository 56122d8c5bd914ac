# Meson sets up again when a file that a command names has changed.
header_names = run_command(
  python,
  files('../../../tools/generate.py'),
  '--list-headers',
  files('../../api/libraries.ini', '../../../tools/generator/headers.py'),
  check: true,
).stdout().split()

generated_mirror_headers = custom_target(
  'mirror_headers',
  output: header_names,
  command: generate,
  depfile: 'mirror_headers.d',
  install: true,
  install_dir: get_option('includedir') / mirror_subdir,
)

install_subdir(
  '.',
  exclude_files: 'meson.build',
  install_dir: get_option('includedir') / mirror_subdir,
  strip_directory: true,
)

mirror_includes = include_directories('.')
