image_test = executable(
  'image_test',
  'image_test.cpp',
  'signature_test.cpp',
  dependencies: [internal_dep, support_dep],
)
test(
  'signatures',
  image_test,
  args: '--gtest_filter=-Image.*',
  protocol: 'gtest',
  env: isolated_env,
  suite: 'asan',
)

# Meson's own archives are thin, and so hold no members.
archiver = find_program('ar')
host_member = static_library('host_member', 'host_member.c')
host_library = custom_target(
  input: host_member.extract_all_objects(recursive: false),
  output: 'host_library.a',
  command: [archiver, 'rcs', '@OUTPUT@', '@INPUT@'],
)

foreach release : ['11.8', meson.is_cross_build() ? '13.0' : '12.9', '13.5']
  if release in real_nvrtc
    test(
      'images-' + release,
      image_test,
      args: '--gtest_filter=Image.*',
      protocol: 'gtest',
      env: isolated_env + {
        'CUHITCH_NVRTC': real_nvrtc[release],
        'CUHITCH_TEST_BUILT': meson.current_build_dir(),
      },
      depends: host_library,
      suite: release == '12.9' ? ['asan'] : [],
      timeout: 120,
    )
  endif
endforeach
