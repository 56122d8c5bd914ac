hot_sources += files('handles.cpp')
