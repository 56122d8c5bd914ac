sources += files('entry.cpp', 'exports.cpp', 'folder.cpp', 'link_folder.cpp', 'settings.cpp')
