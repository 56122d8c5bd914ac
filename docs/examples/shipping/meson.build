project('scaler')

custom_target(
  input: 'scale.cu',
  output: 'scale.fatbin',
  command: [find_program('cuhitch'), 'compile', '@INPUT@', '--arch=all', '-o', '@OUTPUT@'],
  build_by_default: true,
)
