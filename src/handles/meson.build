sources += files('handles.cpp')
