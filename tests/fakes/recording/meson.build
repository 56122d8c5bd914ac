# The version that each fake plays, and the release whose headers it is built against. Those of 11.7
# are the oldest that can be had, and declare the symbols of 11.0 and 11.4 too.
recording_fakes = []
recording_env = isolated_env
has_recording_fakes = true
foreach fake : [
  ['runtime', 11000, '11.7'],
  ['runtime', 11080, '11.8'],
  ['runtime', 12020, '12.2'],
  ['runtime', 12090, '12.9'],
  ['runtime', 13000, '13.0'],
  ['runtime', 13020, '13.2'],
  ['driver', 11000, '11.7'],
  ['driver', 11040, '11.7'],
  ['driver', 11070, '11.7'],
  ['driver', 12000, '12.0'],
  ['driver', 12020, '12.2'],
  ['driver', 12090, '12.9'],
  ['driver', 13000, '13.0'],
  ['driver', 13020, '13.2'],
]
  if not fs.is_dir(cuda_releases / fake[2] / 'include')
    has_recording_fakes = false
    break
  endif
  # A cudart of 11 tells its version by its file name alone.
  release = '@0@.@1@'.format(fake[1] / 1000, fake[1] % 1000 / 10)
  library = shared_module(
    fake[0] == 'runtime' ? 'cudart' : 'recording_driver',
    fake[0] + '.c',
    name_suffix: 'so.' + release + '.1',
    c_args: [
      '-DFAKE_VERSION=@0@'.format(fake[1]),
      '-D__CUDA_API_VERSION_INTERNAL',
      '-isystem',
      cuda_releases / fake[2] / 'include',
    ],
    link_args: '-Wl,-Bsymbolic',
    override_options: 'c_std=c11',
  )
  recording_fakes += library
  recording_env += {'FAKE_@0@_@1@'.format(fake[0].to_upper(), fake[1]): library.full_path()}
endforeach
