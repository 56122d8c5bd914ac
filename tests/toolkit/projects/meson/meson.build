project('count', 'c')

cuda = dependency('cuda', version: '==12.9', modules: ['cuda'])
assert(meson.get_compiler('c').has_function('cuInit', dependencies: cuda))
executable('count', '../../programs/count.c', dependencies: cuda)
