hot_sources += files('arguments.cpp', 'conversion.cpp', 'homes.cpp', 'exports.cpp', 'graph.cpp', 'launch.cpp', 'launch_attributes.cpp', 'lifetime_exports.cpp', 'limits.cpp')
sources += files('catalogue.cpp', 'declaration.cpp', 'elements.cpp', 'jit.cpp', 'kernel.cpp', 'driver_link.cpp', 'linker.cpp', 'toolkit_link.cpp', 'module.cpp', 'on_device_exports.cpp', 'program_exports.cpp')
