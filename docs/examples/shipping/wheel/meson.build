project('scaler')

python = import('python').find_installation()
script = 'import cuhitch, sys; cuhitch.compile(open(sys.argv[1], "rb").read(), arch="all").save(sys.argv[2])'
custom_target(
  input: 'scale.cu',
  output: 'scale.fatbin',
  command: [python, '-c', script, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: python.get_install_dir() / 'scaler',
)
