# The tests at this level serve both the fake driver and a real GPU. Each set runs twice: with the
# extension, and on ctypes alone.
pytest_args = ['-m', 'pytest', '-q', '--tb=short', '-p', 'no:cacheprovider', meson.current_source_dir()]
pytest_env = {'PYTHONPATH': python_import_path, 'PYTHONDONTWRITEBYTECODE': '1'}

drivers = {
  'python': {
    'skipped': 'gpu',
    'depends': [fake_driver, fake_old_driver],
    'env': fake_driver_env + {
      'CUHITCH_NVRTC': cuda_releases / '13.0/lib/libnvrtc.so.13',
      'CUHITCH_TEST_OLD_DRIVER': fake_old_driver.full_path(),
      'FAKE_CUDA_DEVICES': '2',
    },
  },
  'gpu': {
    'skipped': 'fake',
    'depends': [],
    'env': isolated_env + {
      'CUHITCH_DRIVER': '',
      'CUHITCH_RUNTIME': '',
      'CUHITCH_NVRTC': '',
      # The search passes over the first if the driver is too old for it.
      'CUHITCH_PATH': '@0@/13.0:@0@/12.9'.format(cuda_releases),
    },
  },
}

foreach suite, driver : drivers
  foreach path : ['extension', 'ctypes']
    name = 'python_@0@_@1@'.format(suite == 'gpu' ? 'gpu' : 'fake', path)
    test(
      name,
      interpreter,
      args: pytest_args + [
        '--ignore=' + meson.current_source_dir() / driver['skipped'],
        '--path=' + path,
        '--junitxml=' + meson.current_build_dir() / name + '.xml',
      ],
      env: driver['env'] + pytest_env,
      depends: [python_package, driver['depends']],
      suite: [suite, path],
      # Some compare the free memory of the whole device.
      is_parallel: suite != 'gpu',
      timeout: 400,
    )
  endforeach
endforeach
