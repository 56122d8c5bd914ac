mirror_subdir = 'cuhitch-cuda'

subdir('include')

generated_headers += generated_mirror_headers
internal_includes += mirror_includes
mirror_headers_dep = declare_dependency(
  sources: generated_mirror_headers,
  include_directories: mirror_includes,
)

hot_sources += files('last_error.cpp', 'standalone.cpp')
sources += files('nvrtc_folders.cpp')
