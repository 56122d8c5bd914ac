mirror_subdir = 'cuhitch-cuda'

subdir('include')

generated_headers += generated_mirror_headers
internal_includes += mirror_includes
mirror_headers_dep = declare_dependency(
  sources: generated_mirror_headers,
  include_directories: mirror_includes,
)

# What a custom target needs to give a wheel or a gem its own copy of every public header.
gathered_headers = {
  'input': generated_mirror_headers,
  'output': 'include',
  'command': [python, files('../../tools/install/gather_headers.py'), '@OUTPUT@', '@DEPFILE@', '@INPUT@'],
  'depfile': 'include.d',
}

hot_sources += files('last_error.cpp', 'standalone.cpp')
sources += files('nvrtc_folders.cpp')
