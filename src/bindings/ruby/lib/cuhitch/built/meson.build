# What the build adds to the gem. With this folder's twin in the build tree on its load path, Ruby
# runs the gem straight from the checkout.
configure_file(
  input: 'version.rb.in',
  output: 'version.rb',
  configuration: {'VERSION': meson.project_version()},
)

ruby_built = [
  custom_target(
    'ruby-declarations',
    output: ['flat.rb', 'mirror.rb'],
    command: generate,
    depfile: 'declarations.d',
  ),
  custom_target(
    'ruby-library',
    input: cuhitch_shared,
    output: is_windows ? 'cuhitch.dll' : 'libcuhitch.so.1',
    command: [
      python,
      '-c', 'import shutil, sys; shutil.copy(*sys.argv[1:])',
      '@INPUT@',
      '@OUTPUT@',
    ],
  ),
  custom_target('ruby-headers', kwargs: gathered_headers),
]
# With this, cuhitch/mkmf makes a toolkit root.
if not is_windows
  ruby_built += executable(
    'cuhitch-command',
    objects: cuhitch_command.extract_all_objects(recursive: false),
    dependencies: [cuhitch_dep, toolkit_dep],
    build_rpath: '$ORIGIN',
    build_by_default: false,
  )
endif
alias_target('ruby', ruby_built)
