hot_sources += files('conversion.cpp', 'exports.cpp', 'graph.cpp', 'launch.cpp', 'limits.cpp')
sources += files('catalogue.cpp', 'jit.cpp', 'kernel.cpp', 'linker.cpp', 'module.cpp')
