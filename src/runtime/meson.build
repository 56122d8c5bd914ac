hot_sources += files('contexts.cpp', 'copies.cpp')
sources += files('arrays.cpp', 'devices.cpp', 'memory.cpp', 'table.cpp')
