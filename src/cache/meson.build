sources += files('entry.cpp', 'exports.cpp', 'folder.cpp', 'settings.cpp')
